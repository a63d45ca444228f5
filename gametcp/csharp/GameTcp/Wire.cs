#nullable enable
using System;
using System.IO;
using System.Linq;
using System.Text;

namespace GameTcp
{
    /// <summary>The protocol's frames and words, as docs/game-protocol.md defines them.</summary>
    internal static class Wire
    {
        public const string Quit = "game_quit";
        public const string Auth = "system_auth";
        public const string List = "system_list_commands";
        public const string Busy = "\u6b63\u5fd9";
        public const string Exception = "[EXCEPTION]";
        public const string Image = "[IMAGE]";
        public const string Commands = "[COMMANDS]";

        private const int MaxCommandBytes = 64 << 10;

        private static readonly UTF8Encoding Strict = new UTF8Encoding(false, true);
        private static readonly string[] HttpMethods = { "GET ", "POST ", "HEAD ", "PUT ", "DELETE ", "OPTIONS ", "PATCH ", "CONNECT ", "TRACE ", "PRI " };

        public static bool Starts(string text, string prefix) => text.StartsWith(prefix, StringComparison.Ordinal);

        public static bool IsOneLine(string text) => !text.Any(BreaksLine);

        public static bool BreaksLine(char c) => char.IsControl(c) || c == '\u2028' || c == '\u2029';

        /// <summary>Returns at most that many UTF-16 units, and no half of a pair.</summary>
        public static string Start(string text, int length) =>
            text.Length <= length ? text : text.Substring(0, length > 0 && char.IsHighSurrogate(text[length - 1]) ? length - 1 : length);

        public static string Quote(string text) => "\"" + string.Concat(text.Select(c =>
            c == '"' || c == '\\' ? "\\" + c : BreaksLine(c) ? $"\\u{(int)c:x4}" : c.ToString())) + "\"";

        public static byte[] Frame(string reply, bool lineFraming)
        {
            if (lineFraming)
            {
                string stuffed = ("\n" + reply).Replace("\n.", "\n..").Substring(1);
                return Encoding.UTF8.GetBytes(reply.Length == 0 ? ".\n" : stuffed + "\n.\n");
            }
            using var bytes = new MemoryStream();
            using var writer = new BinaryWriter(bytes, Encoding.UTF8); // which repairs half a pair
            writer.Write(reply);
            return bytes.ToArray();
        }

        /// <summary>Reads a command, a byte at a time from next.</summary>
        public static string ReadCommand(Func<byte> next, bool lineFraming)
        {
            using var bytes = new MemoryStream();
            if (lineFraming)
            {
                for (byte b = next(); b != '\n'; b = next())
                {
                    CheckSize(bytes.Length + 1);
                    bytes.WriteByte(b);
                }
            }
            else
            {
                for (long left = ReadSize(next); left > 0; left--)
                {
                    bytes.WriteByte(next());
                }
            }
            try
            {
                return Strict.GetString(bytes.ToArray()).Trim();
            }
            catch (DecoderFallbackException)
            {
                return "(not UTF-8)\n."; // which is no command
            }
        }

        /// <summary>
        /// Wraps the source of a connection's first bytes so that it throws at an HTTP request. Any
        /// web page can send one to a loopback port, with frames hidden in its body.
        /// </summary>
        public static Func<byte> RefusingHttp(Func<byte> next)
        {
            string start = "";
            return () =>
            {
                byte b = next();
                if (start.Length < 8 && HttpMethods.Contains(start += (char)b))
                {
                    throw new IOException("an HTTP request");
                }
                return b;
            };
        }

        private static long ReadSize(Func<byte> next)
        {
            long size = 0;
            for (int shift = 0; shift < 35; shift += 7)
            {
                byte b = next();
                size |= (long)(b & 0x7F) << shift;
                CheckSize(size);
                if (b < 0x80)
                {
                    return size;
                }
            }
            throw new IOException("a size that does not end");
        }

        private static void CheckSize(long size)
        {
            if (size > MaxCommandBytes)
            {
                throw new IOException("an oversized frame");
            }
        }
    }
}
