#nullable enable
using System;
using System.Collections.Generic;
using System.Text.RegularExpressions;
using System.Threading;

namespace GameTcp
{
    /// <summary>One command on its way through the game. Its methods may be called later, from any thread.</summary>
    public sealed class Request
    {
        private const int MaxImageBytes = 24 << 20; // of one reply, as base64

        private static readonly Regex ImageType = new Regex(@"\Aimage/[A-Za-z0-9.+-]+\z");

        private readonly Handler handler;
        private int imageBytes;

        internal Request(Handler handler, Peer peer, string command) => (this.handler, Peer, Command) = (handler, peer, command);

        /// <summary>The whole text.</summary>
        public string Command { get; }

        /// <summary>The groups of the pattern given to <see cref="Handler.Handle"/>.</summary>
        public IReadOnlyList<string> Args { get; internal set; } = Array.Empty<string>();

        internal Peer Peer { get; }
        internal Action<Request>? Run { get; set; }
        internal Dictionary<string, object?> Values { get; set; } = new Dictionary<string, object?>();

        // Guarded by the handler's lock.
        internal bool Started { get; set; }
        internal Timer? Deadline { get; set; }
        internal List<string> Images { get; } = new List<string>();

        /// <summary>Reports whether an optional argument was given.</summary>
        public bool Has(string name) => Value(name) != null;

        public string GetString(string name, string absent = "") => (string?)Value(name) ?? absent;

        public long GetInteger(string name, long absent = 0) => (long?)Value(name) ?? absent;

        public double GetNumber(string name, double absent = 0) => (double?)Value(name) ?? absent;

        public bool GetBoolean(string name, bool absent = false) => (bool?)Value(name) ?? absent;

        /// <summary>Sends the lines logged since the command began. Unlike <see cref="Handler.Respond"/> it cannot end a later one.</summary>
        public void Respond() => handler.Respond(this);

        /// <summary>Ends the command with an exception. If it has ended, the next reply reports that.</summary>
        public void Fail(string cause) => handler.Fail(this, cause);

        /// <summary>Adds an encoded picture to the reply. It is lost if the command has ended.</summary>
        public void AddImage(byte[] data, string mimeType = "image/png")
        {
            if (!ImageType.IsMatch(mimeType))
            {
                throw new ArgumentException("want a type such as image/png", nameof(mimeType));
            }
            string line = $"{Wire.Image} {mimeType} {Convert.ToBase64String(data)}";
            lock (handler.Gate)
            {
                if (imageBytes + line.Length > MaxImageBytes)
                {
                    throw new ArgumentException("a reply's images may take 24 MiB: scale it down", nameof(data));
                }
                imageBytes += line.Length;
                Images.Add(line);
            }
        }

        private object? Value(string name) =>
            Values.TryGetValue(name, out object? value) ? value : throw new ArgumentException("the command has no parameter " + name);
    }
}
