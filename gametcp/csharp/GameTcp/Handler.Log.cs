#nullable enable
using System;
using System.IO;
using System.Linq;
using System.Text;

namespace GameTcp
{
    // The game's log: it goes to the reply of the running command or, between commands, to the next.
    public sealed partial class Handler
    {
        private readonly Capture lines, earlier;
        private readonly StringBuilder partial = new StringBuilder(); // a line that has been begun
        private long partialCut;
        private TextWriter? consoleOut, consoleError; // as they were

        /// <summary>A writer for a logging library. It never throws, and never waits for the network.</summary>
        public TextWriter Writer { get; }

        private Capture Target => current?.Started == true ? lines : earlier;

        /// <summary>Logs a line, or several.</summary>
        public void Log(string text)
        {
            lock (Gate)
            {
                EndLine(false);
                Write(text + "\n");
            }
        }

        /// <summary>
        /// Reports an exception that the engine caught, with its stack. It fails the running command
        /// and ends it, since the code that would have responded may be what threw. One that repeats is counted.
        /// </summary>
        public void LogException(string text)
        {
            string[] error = SplitLines(Wire.Exception + " " + text);
            lock (Gate)
            {
                EndLine(false);
                Target.AddError(error);
                Respond();
            }
        }

        /// <summary>Logs what is written to <see cref="Console"/> as well as printing it, until the handler is disposed.</summary>
        public void CaptureConsole()
        {
            if (consoleOut == null)
            {
                (consoleOut, consoleError) = (Console.Out, Console.Error);
                Console.SetOut(new LogWriter(this, consoleOut));
                Console.SetError(new LogWriter(this, consoleError));
            }
        }

        private void ReleaseConsole()
        {
            if (consoleOut != null && consoleError != null)
            {
                Console.SetOut(consoleOut);
                Console.SetError(consoleError);
                consoleOut = consoleError = null;
            }
        }

        private static string[] SplitLines(string text) => text.TrimEnd('\r', '\n').Split('\n').Select(line => AsText(line.TrimEnd('\r'))).ToArray();

        /// <summary>Keeps a line from being taken for the protocol.</summary>
        private static string AsText(string line) => line == Wire.Busy || Wire.Starts(line, Wire.Image) || Wire.Starts(line, Wire.Commands) ? " " + line : line;

        private void Write(string text)
        {
            lock (Gate)
            {
                string[] pieces = text.Split('\n');
                for (int i = 0; i < pieces.Length; i++)
                {
                    string kept = partialCut > 0 ? "" : Wire.Start(pieces[i], Math.Max(0, lines.LineLimit - partial.Length));
                    partial.Append(kept);
                    partialCut += Encoding.UTF8.GetByteCount(pieces[i].AsSpan(kept.Length));
                    if (i < pieces.Length - 1)
                    {
                        EndLine(true);
                    }
                }
            }
        }

        // It needs the lock.
        private void EndLine(bool evenIfEmpty)
        {
            if (evenIfEmpty || partial.Length > 0)
            {
                Target.Add(AsText(partial.ToString().TrimEnd('\r')), partialCut);
                partial.Clear();
                partialCut = 0;
            }
        }

        private sealed class LogWriter : TextWriter
        {
            private readonly Handler handler;
            private readonly TextWriter? echo;

            public LogWriter(Handler handler, TextWriter? echo) => (this.handler, this.echo) = (handler, echo);

            public override Encoding Encoding => Encoding.UTF8;

            public override void Write(char value) => Write(value.ToString());

            public override void Write(char[] buffer, int index, int count) => Write(new string(buffer, index, count));

            // In one piece, so that the lines of two threads do not mix.
            public override void WriteLine(string? value) => Write(value + NewLine);

            public override void Write(string? value)
            {
                handler.Write(value ?? "");
                echo?.Write(value);
            }

            public override void Flush() => echo?.Flush();
        }
    }
}
