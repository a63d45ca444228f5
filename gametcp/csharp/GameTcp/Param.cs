#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

namespace GameTcp
{
    /// <summary>The types of a <see cref="Param"/>.</summary>
    [System.Diagnostics.CodeAnalysis.SuppressMessage("Naming", "CA1720", Justification = "They are the protocol's names.")]
    public enum ParamType { String, Integer, Number, Boolean }

    /// <summary>One argument of a command made with <see cref="Handler.Define"/>.</summary>
    public sealed class Param
    {
        public Param(string name, ParamType type = ParamType.String) => (Name, Type) = (name, type);

        public string Name { get; }
        public ParamType Type { get; }

        /// <summary>For the model.</summary>
        public string? Description { get; set; }

        public bool Optional { get; set; }

        /// <summary>The values that a string may have.</summary>
        public IReadOnlyList<string>? Values { get; set; }

        /// <summary>The least value of an integer or a number.</summary>
        public double? Minimum { get; set; }

        internal string TypeName => Type.ToString().ToLowerInvariant();

        private string? Least => Minimum?.ToString("R", CultureInfo.InvariantCulture);

        /// <summary>Returns a copy that the game cannot change, or throws if this one is not valid.</summary>
        internal Param Checked()
        {
            bool numeric = Type == ParamType.Integer || Type == ParamType.Number;
            if (Values != null && (Type != ParamType.String || Values.Count == 0))
            {
                throw new ArgumentException($"parameter {Name}: only a string can have values, and needs at least one");
            }
            if (Minimum != null && (!numeric || double.IsNaN(Minimum.Value) || double.IsInfinity(Minimum.Value)))
            {
                throw new ArgumentException($"parameter {Name}: a minimum is a finite number, for an integer or a number");
            }
            var copy = (Param)MemberwiseClone();
            copy.Values = Values?.ToArray();
            return copy;
        }

        internal string ToJson() =>
            $"{{\"name\":{Wire.Quote(Name)},\"type\":\"{TypeName}\""
            + (Description == null ? "" : ",\"description\":" + Wire.Quote(Description))
            + (Optional ? ",\"optional\":true" : "")
            + (Values == null ? "" : $",\"enum\":[{string.Join(",", Values.Select(Wire.Quote))}]")
            + (Least == null ? "" : ",\"minimum\":" + Least) + "}";

        /// <summary>Returns a word as a string, a long, a double or a bool.</summary>
        internal object Read(string word)
        {
            const NumberStyles real = NumberStyles.AllowLeadingSign | NumberStyles.AllowDecimalPoint | NumberStyles.AllowExponent;
            var anywhere = CultureInfo.InvariantCulture;
            switch (Type)
            {
                case ParamType.String:
                    string text = word[0] == '"' ? Regex.Unescape(word.Substring(1, word.Length - 2)) : word; // JSON's escapes are among these
                    if (Values == null || Values.Contains(text))
                    {
                        return text;
                    }
                    break;
                case ParamType.Boolean when word == "true" || word == "false":
                    return word == "true";
                case ParamType.Integer when long.TryParse(word, NumberStyles.AllowLeadingSign, anywhere, out long n) && !(n < Minimum):
                    return n;
                case ParamType.Number when double.TryParse(word, real, anywhere, out double x) && !(x < Minimum) && !double.IsNaN(x) && !double.IsInfinity(x):
                    return x;
            }
            string wanted = Values != null ? "one of " + string.Join(", ", Values) : Type == ParamType.Integer ? "an integer" : "a " + TypeName;
            throw new FormatException($"{Name} must be {wanted}{(Least == null ? "" : " of at least " + Least)}, not {Wire.Start(word, 80)}");
        }
    }
}
