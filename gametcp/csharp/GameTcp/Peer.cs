#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Net.Sockets;
using System.Threading;

namespace GameTcp
{
    /// <summary>A connection, with a thread for each direction, so that the game's loop never waits for it.</summary>
    internal sealed class Peer
    {
        /// <summary>How long a frame may take once it has begun, and a reply may lie unread.</summary>
        public const int StallMilliseconds = 5000;

        private const int MaxUnsentBytes = 32 << 20;

        private readonly Socket socket;
        private readonly bool lineFraming;
        private readonly Queue<byte[]> output = new Queue<byte[]>(); // its lock guards unsent too
        private readonly Stopwatch frameTime = new Stopwatch();
        private readonly byte[] input = new byte[4096];
        private int offset, filled;
        private long unsent;
        private Thread? writer;

        public Peer(Socket socket, bool lineFraming) => (this.socket, this.lineFraming) = (socket, lineFraming);

        // Guarded by the handler's lock, as are Send and Close.
        public bool Closed { get; private set; }
        public bool Played { get; set; } // it sent a command that the game knows
        public bool LastWord { get; set; } // it has finished sending, and waits for one reply
        public bool Listed { get; set; } // it asked for the commands
        public bool Stale { get; set; } // and they have changed since

        public static Thread StartThread(Action work)
        {
            var thread = new Thread(() => work()) { IsBackground = true, Name = "gametcp" };
            thread.Start();
            return thread;
        }

        /// <summary>Calls onLeave with true if the other side has only finished sending.</summary>
        public void Start(Action<string> onCommand, Action<bool> onLeave)
        {
            Thread reader = StartThread(() => Guarded(() => Read(onCommand, onLeave), onLeave));
            writer = StartThread(() =>
            {
                Guarded(Write, onLeave);
                HangUp();
                reader.Join(1000); // closing it under its reader would reset it, and might lose a reply
                socket.Close();
            });
        }

        public void Send(string reply)
        {
            byte[] frame = Wire.Frame(reply, lineFraming);
            lock (output)
            {
                if (unsent > MaxUnsentBytes)
                {
                    HangUp(); // its threads report that
                }
                else if (!Closed)
                {
                    unsent += frame.Length;
                    output.Enqueue(frame);
                    Monitor.Pulse(output);
                }
            }
        }

        /// <summary>Closes the connection once its replies have been written.</summary>
        public void Close()
        {
            lock (output)
            {
                Closed = true;
                Monitor.Pulse(output);
            }
        }

        public void AwaitDelivery()
        {
            if (writer?.Join(StallMilliseconds) == false)
            {
                HangUp();
            }
        }

        private static bool IsNetworkError(Exception e) => e is IOException || e is SocketException || e is ObjectDisposedException;

        private void Guarded(Action work, Action<bool> onLeave)
        {
            try
            {
                work();
            }
            catch (Exception e) when (IsNetworkError(e))
            {
                onLeave(false);
                HangUp();
            }
        }

        private void Read(Action<string> onCommand, Action<bool> onLeave)
        {
            for (Func<byte> next = Wire.RefusingHttp(Next); Fill(0); next = Next)
            {
                frameTime.Restart();
                string command = Wire.ReadCommand(next, lineFraming);
                if (command.Length > 0)
                {
                    onCommand(command);
                }
            }
            onLeave(true);
        }

        private byte Next() =>
            offset < filled || Fill((int)Math.Max(1, StallMilliseconds - frameTime.ElapsedMilliseconds)) ? input[offset++] : throw new EndOfStreamException();

        /// <summary>Waits for a byte, for ever if the timeout is 0, and reports whether one came.</summary>
        private bool Fill(int timeout)
        {
            if (offset == filled)
            {
                socket.ReceiveTimeout = timeout;
                (offset, filled) = (0, socket.Receive(input));
            }
            return offset < filled;
        }

        private void Write()
        {
            socket.NoDelay = true;
            socket.SendTimeout = StallMilliseconds;
            while (Take() is byte[] frame)
            {
                for (int sent = 0; sent < frame.Length;)
                {
                    sent += socket.Send(frame, sent, frame.Length - sent, SocketFlags.None);
                }
            }
        }

        /// <summary>Waits for a frame, and returns null after the last.</summary>
        private byte[]? Take()
        {
            lock (output)
            {
                while (output.Count == 0 && !Closed)
                {
                    Monitor.Wait(output);
                }
                unsent -= output.TryDequeue(out byte[]? frame) ? frame.Length : 0;
                return frame;
            }
        }

        private void HangUp()
        {
            try
            {
                socket.Shutdown(SocketShutdown.Both);
            }
            catch (Exception e) when (IsNetworkError(e))
            {
                // It has ended already.
            }
        }
    }
}
