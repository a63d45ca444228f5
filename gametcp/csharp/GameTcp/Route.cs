#nullable enable
using System;
using System.Linq;
using System.Text.RegularExpressions;

namespace GameTcp
{
    /// <summary>A pattern, or a defined command, and what it runs.</summary>
    internal sealed class Route
    {
        private readonly Regex? pattern;
        private readonly Action<Request> action;

        public Route(Regex? pattern, Definition? definition, Action<Request> action) => (this.pattern, Definition, this.action) = (pattern, definition, action);

        public Definition? Definition { get; }

        /// <summary>Makes the request this route's, if it matches.</summary>
        public bool Take(Request request)
        {
            Match? match = pattern?.Match(request.Command);
            if (match?.Success == true)
            {
                request.Args = match.Groups.Cast<Group>().Skip(1).Select(group => group.Value).ToArray();
            }
            else if (Definition?.Name != request.Command.Split(' ')[0])
            {
                return false;
            }
            request.Run = action;
            return true;
        }
    }
}
