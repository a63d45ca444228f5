#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace GameTcp
{
    // The port: connections, the token, and the choice of one client.
    public sealed partial class Handler
    {
        private const int MaxPeers = 8; // that have yet to send a command

        private readonly List<Peer> peers = new List<Peer>(); // oldest first
        private TcpListener? listener;
        private Peer? client; // the first to send a command, so a silent one locks nobody out
        private Peer? lastClient; // whose replies may still be on their way

        /// <summary>Listens at the port of --port=N or --port N, and reports whether the arguments have one.</summary>
        /// <exception cref="ArgumentException">It is not a port.</exception>
        /// <exception cref="SocketException">The port is in use.</exception>
        public bool Listen(IEnumerable<string> args)
        {
            string? port = null, previous = null;
            foreach (string arg in args)
            {
                port = Wire.Starts(arg, "--port=") ? arg.Substring("--port=".Length) : previous == "--port" ? arg : port;
                previous = arg;
            }
            if (port == null)
            {
                return false;
            }
            if (!ushort.TryParse(port, NumberStyles.None, CultureInfo.InvariantCulture, out ushort number) || number == 0)
            {
                throw new ArgumentException("--port takes a number from 1 to 65535, not " + port);
            }
            Listen(number);
            return true;
        }

        /// <summary>Serves a port of 127.0.0.1 in the background, and returns it: for 0, the one that was chosen.</summary>
        /// <exception cref="SocketException">The port is in use.</exception>
        public int Listen(int port)
        {
            lock (Gate)
            {
                if (disposed || listener != null)
                {
                    throw new InvalidOperationException("the handler is disposed, or is listening already");
                }
                var started = new TcpListener(IPAddress.Loopback, port);
                started.Start();
                listener = started;
                Peer.StartThread(() => Accept(started));
                return ((IPEndPoint)started.LocalEndpoint).Port;
            }
        }

        /// <summary>
        /// Delivers what has been answered, for at most 5 s, and closes the port. A command that is still
        /// running gets no reply. Call it before the process exits.
        /// </summary>
        public void Dispose()
        {
            lock (Gate)
            {
                Abandon();
                disposed = over = true;
                listener?.Stop();
                Array.ForEach(peers.ToArray(), Drop);
                Signal();
            }
            ReleaseConsole();
            lastClient?.AwaitDelivery();
        }

        private void Accept(TcpListener from)
        {
            while (!Volatile.Read(ref disposed))
            {
                try
                {
                    Admit(from.AcceptSocket());
                }
                catch (Exception e) when (e is SocketException || e is InvalidOperationException)
                {
                    Thread.Sleep(100); // it is closed, or out of descriptors
                }
            }
        }

        private void Admit(Socket socket)
        {
            lock (Gate)
            {
                if (disposed || client != null)
                {
                    socket.Close();
                    return;
                }
                if (peers.Count == MaxPeers)
                {
                    Drop(peers[0]);
                }
                var peer = new Peer(socket, options.LineFraming);
                peers.Add(peer);
                peer.Start(command => Deliver(peer, command), finished => Leave(peer, finished));
            }
        }

        private void Deliver(Peer peer, string command)
        {
            lock (Gate)
            {
                if (peer.Closed || client != peer && !Promote(peer, command))
                {
                    Drop(peer);
                }
                else if (Wire.Starts(command, Wire.Auth + " "))
                {
                    peer.Send(current == null ? "ok" : Wire.Busy);
                }
                else
                {
                    Receive(peer, command);
                }
            }
        }

        private void Leave(Peer peer, bool finished)
        {
            lock (Gate)
            {
                if (finished && options.LineFraming && current?.Peer == peer)
                {
                    peer.LastWord = true; // `echo command | nc` stops sending, and still reads
                    Task.Delay(Peer.StallMilliseconds).ContinueWith(_ => Leave(peer, false), TaskScheduler.Default);
                    return;
                }
                Drop(peer);
            }
        }

        // The methods below need the lock.

        private bool Promote(Peer peer, string command)
        {
            if (!Wire.IsOneLine(command))
            {
                return false;
            }
            if (!string.IsNullOrEmpty(options.Token)
                && !CryptographicOperations.FixedTimeEquals(Encoding.UTF8.GetBytes(command), Encoding.UTF8.GetBytes(Wire.Auth + " " + options.Token)))
            {
                peer.Send(Wire.Exception + " wrong or missing token");
                return false;
            }
            peers.FindAll(other => other != peer).ForEach(Drop);
            client = lastClient = peer;
            Post(options.OnConnect);
            return true;
        }

        private void Drop(Peer peer)
        {
            peer.Close();
            peers.Remove(peer);
            if (client != peer)
            {
                return;
            }
            client = null;
            if (disposed)
            {
                return;
            }
            Post(options.OnDisconnect);
            if (current?.Command == Wire.Quit)
            {
                return; // it holds, though nobody waits for the answer
            }
            Abandon();
            if (peer.Played && !options.KeepRunning)
            {
                Post(End);
            }
        }
    }
}
