#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace GameTcp
{
    /// <summary>A command with typed arguments.</summary>
    internal sealed class Definition
    {
        private static readonly Regex ValidName = new Regex(@"\A[A-Za-z0-9_-]{1,64}\z");
        private static readonly Regex Word = new Regex(@"\G(?:""(?>[^""\\]+|\\[""\\/bfnrt]|\\u[0-9a-fA-F]{4})*""|[^"" ][^ ]*)(?= |\z)");

        private readonly string description;
        private readonly Param[] parameters;

        public Definition(string name, string description, IEnumerable<Param> parameters)
        {
            (Name, this.description, this.parameters) = (name, description, parameters.Select(p => p.Checked()).ToArray());
            var names = this.parameters.Select(p => p.Name).ToList();
            if (!names.Append(name).All(each => ValidName.IsMatch(each)) || names.Distinct().Count() < names.Count)
            {
                throw new ArgumentException($"command {name}: a name is 1 to 64 letters, digits, _ and -, and each parameter has its own");
            }
            if (name == Wire.Quit || name == Wire.Auth || name == Wire.List)
            {
                throw new ArgumentException($"command {name}: the name is reserved");
            }
        }

        public string Name { get; }

        public string Usage => string.Join(" ", parameters.Select(p => p.Optional ? $"[{p.Name}:{p.TypeName}]" : $"<{p.Name}:{p.TypeName}>").Prepend(Name));

        public string ToJson() =>
            $"{{\"name\":{Wire.Quote(Name)},\"description\":{Wire.Quote(description)},\"params\":[{string.Join(",", parameters.Select(p => p.ToJson()))}]}}";

        /// <summary>Returns each parameter's value, null if absent, or throws a <see cref="FormatException"/>.</summary>
        public Dictionary<string, object?> Parse(string command)
        {
            var values = new Dictionary<string, object?>();
            string rest = command.Substring(Name.Length);
            foreach (Param param in parameters)
            {
                rest = rest.TrimStart(' ');
                string word = rest.Length == 0 ? "null" : Word.Match(rest).Value;
                if (word.Length == 0)
                {
                    throw new FormatException(param.Name + ": bad quoting");
                }
                if (word == "null" && !param.Optional)
                {
                    throw new FormatException(param.Name + " is missing");
                }
                values[param.Name] = word == "null" ? null : param.Read(word);
                rest = rest.Substring(Math.Min(word.Length, rest.Length));
            }
            return rest.Length == 0 ? values : throw new FormatException("too many arguments");
        }
    }
}
