#nullable enable
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace GameTcp
{
    /// <summary>Keeps the first and the last of any number of lines, in about a limit of bytes.</summary>
    internal sealed class Capture
    {
        private const int MaxErrors = 256; // different ones that are counted

        private readonly int half;
        private readonly string prefix;
        private readonly List<Line> head = new List<Line>();
        private readonly Queue<Line> tail = new Queue<Line>();
        private readonly Dictionary<string, Line> errors = new Dictionary<string, Line>();
        private int headBytes, tailBytes;
        private long dropped;
        private Line? exception; // the first among the dropped: a flood must not hide a failure

        public Capture(int limit, string prefix)
        {
            half = limit / 2;
            this.prefix = prefix;
        }

        /// <summary>Leaves room for the note of a cut.</summary>
        public int LineLimit => half - 64;

        /// <summary>Takes one line, of which cut bytes have been left out already.</summary>
        public void Add(string text, long cut = 0) => Keep(text, cut);

        /// <summary>Takes the lines of an error. One that has come before is only counted.</summary>
        public void AddError(string[] lines)
        {
            string key = Wire.Start(string.Join("\n", lines), LineLimit);
            if (errors.TryGetValue(key, out Line? first))
            {
                first.Times++;
                return;
            }
            first = Keep(lines[0], 0);
            if (errors.Count < MaxErrors)
            {
                errors[key] = first;
            }
            foreach (string line in lines.Skip(1))
            {
                Keep(line, 0);
            }
        }

        /// <summary>Returns what was kept, and starts afresh.</summary>
        public List<string> Drain()
        {
            if (exception != null)
            {
                head.Add(exception);
                dropped--;
            }
            if (dropped > 0)
            {
                head.Add(new Line($"{prefix}[DROPPED] {dropped} lines"));
            }
            var lines = head.Concat(tail).Select(line => line.Times > 1 ? $"{line.Text} ({line.Times} times)" : line.Text).ToList();
            head.Clear();
            tail.Clear();
            errors.Clear();
            (headBytes, tailBytes, dropped, exception) = (0, 0, 0, null);
            return lines;
        }

        private Line Keep(string text, long cut)
        {
            var line = new Line(Shorten(prefix + text, cut));
            if (tail.Count == 0 && headBytes + line.Size <= half)
            {
                head.Add(line);
                headBytes += line.Size;
                return line;
            }
            tail.Enqueue(line);
            for (tailBytes += line.Size; tailBytes > half && tail.Count > 1; dropped++)
            {
                Line oldest = tail.Dequeue();
                tailBytes -= oldest.Size;
                if (exception == null && Wire.Starts(oldest.Text, prefix + Wire.Exception))
                {
                    exception = oldest;
                }
            }
            return line;
        }

        private string Shorten(string text, long cut)
        {
            if (Encoding.UTF8.GetByteCount(text) > LineLimit)
            {
                byte[] bytes = Encoding.UTF8.GetBytes(text);
                int end = LineLimit;
                while ((bytes[end] & 0xC0) == 0x80) // inside a character
                {
                    end--;
                }
                text = Encoding.UTF8.GetString(bytes, 0, end);
                cut += bytes.Length - end;
            }
            return cut > 0 ? $"{text}\u2026 ({cut} more bytes)" : text;
        }

        private sealed class Line
        {
            public Line(string text) => (Text, Size) = (text, Encoding.UTF8.GetByteCount(text) + 1);

            public string Text { get; }
            public int Size { get; }
            public long Times { get; set; } = 1;
        }
    }
}
