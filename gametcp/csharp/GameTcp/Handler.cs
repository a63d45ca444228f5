#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;

namespace GameTcp
{
    /// <summary>
    /// The game's side of gametcp: it takes commands from one client, one at a time, and runs them on
    /// the game's own loop. Call <see cref="Update"/> from one thread, and all else from any.
    /// </summary>
    public sealed partial class Handler : IDisposable
    {
        private const int MaxEvents = 64; // that wait for Update

        private readonly HandlerOptions options;
        private readonly List<Route> routes = new List<Route>();
        private readonly List<Action> events = new List<Action>();
        private Request? current; // received and not yet answered
        private bool disposed;
        private volatile bool hasWork, over;

        /// <summary>Makes a handler that knows only game_quit. It is inert until it listens.</summary>
        public Handler(HandlerOptions? options = null)
        {
            this.options = options?.Copy() ?? new HandlerOptions();
            if (string.IsNullOrEmpty(this.options.Token))
            {
                this.options.Token = Environment.GetEnvironmentVariable("GAMETCP_TOKEN");
            }
            int limit = Math.Min(Math.Max(this.options.MaxReplyBytes, 1 << 10), 4 << 20);
            lines = new Capture(limit, "");
            earlier = new Capture(limit / 4, "[EARLIER] ");
            Writer = new LogWriter(this, null);
        }

        /// <summary>Guards the state of the handler, its peers and its requests. No code of the game runs under it.</summary>
        internal object Gate { get; } = new object();

        /// <summary>
        /// Runs action, inside <see cref="Update"/>, for each command that the regular expression matches
        /// as a whole. The first registration that matches wins. The command lasts until a response
        /// point, which may come frames later, or until action throws.
        /// </summary>
        public void Handle(string pattern, Action<Request> action)
        {
            _ = new Regex(pattern); // alone, so that "a)|(b" cannot escape the anchors
            var route = new Route(new Regex($@"\A(?:{pattern})\z"), null, action);
            lock (Gate)
            {
                routes.Add(route);
            }
        }

        /// <summary>
        /// Registers a command with typed arguments, or replaces the one of that name. A launcher with
        /// discovery offers it as a tool. action runs as for <see cref="Handle"/>, and only for arguments that fit.
        /// </summary>
        /// <exception cref="ArgumentException">The name or a parameter is not valid.</exception>
        public void Define(string name, string description, IEnumerable<Param> parameters, Action<Request> action)
        {
            var definition = new Definition(name, description, parameters);
            var route = new Route(null, definition, request =>
            {
                try
                {
                    request.Values = definition.Parse(request.Command);
                }
                catch (FormatException e)
                {
                    request.Fail($"{e.Message}; usage: {definition.Usage}");
                    return;
                }
                action(request);
            });
            lock (Gate)
            {
                int old = routes.FindIndex(each => each.Definition?.Name == name);
                if (old >= 0)
                {
                    routes[old] = route;
                }
                else
                {
                    routes.Add(route);
                }
                if (client != null)
                {
                    client.Stale = client.Listed;
                }
            }
        }

        /// <summary>
        /// Runs the waiting command and callbacks, if any. Call it once a frame; it never waits for the
        /// network. It returns false once the game should end: after game_quit, or when its client has left.
        /// </summary>
        public bool Update()
        {
            if (hasWork)
            {
                Work();
            }
            return !over;
        }

        /// <summary>Blocks until <see cref="Update"/> has work, for a game that has no frame loop.</summary>
        public void WaitForWork()
        {
            lock (Gate)
            {
                while (!hasWork && !over)
                {
                    Monitor.Wait(Gate);
                }
            }
        }

        /// <summary>Marks a response point: the running command, if any, gets the lines logged since it began.</summary>
        public void Respond()
        {
            lock (Gate)
            {
                if (current != null && current.Started && current.Command != Wire.Quit)
                {
                    Respond(current);
                }
            }
        }

        internal void Respond(Request request)
        {
            lock (Gate)
            {
                if (current == request)
                {
                    EndLine(false);
                    Release();
                    Answer(request, earlier.Drain().Concat(lines.Drain()).Concat(request.Images));
                }
            }
        }

        internal void Fail(Request request, string cause)
        {
            string[] text = SplitLines($"{Wire.Exception} {Wire.Start(request.Command, 200)}: {cause}");
            lock (Gate)
            {
                EndLine(false);
                request.Started = true;
                (current == request ? lines : earlier).AddError(text);
                Respond(request);
            }
        }

        private void Work()
        {
            Action[] due;
            Request? request;
            lock (Gate)
            {
                (hasWork, due, request) = (false, events.ToArray(), current);
                events.Clear();
            }
            foreach (Action each in due)
            {
                try
                {
                    each();
                }
                catch (Exception e) // or the rest would be lost
                {
                    LogException(e.ToString());
                }
            }
            lock (Gate)
            {
                if (request == null || current != request || request.Started)
                {
                    return;
                }
                EndLine(false);
                request.Started = true;
            }
            try
            {
                request.Run?.Invoke(request);
            }
            catch (Exception e)
            {
                request.Fail(e.ToString());
            }
        }

        private void End()
        {
            if (!over)
            {
                over = true;
                options.OnQuit?.Invoke();
            }
        }

        private void List(Request request)
        {
            lock (Gate)
            {
                if (current == request)
                {
                    Abandon(); // the reply is the list and nothing else
                    request.Peer.Listed = request.Peer.Stale = true;
                    Answer(request, Array.Empty<string>());
                }
            }
        }

        private void Expire(Request request)
        {
            lock (Gate)
            {
                if (current == request)
                {
                    string time = FormattableString.Invariant($"{options.Deadline.TotalSeconds}s");
                    Fail(request, request.Started ? $"no response within {time}; it may still take effect" : $"not run: the game's loop stood still for {time}");
                }
            }
        }

        // The methods below need the lock.

        private void Receive(Peer peer, string command)
        {
            var request = new Request(this, peer, command);
            if (command == Wire.Quit)
            {
                if (current?.Command == Wire.Quit)
                {
                    return;
                }
                Abandon();
                request.Run = _ => { End(); request.Respond(); };
            }
            else if (current != null)
            {
                peer.Send(Wire.Busy);
                return;
            }
            else if (command == Wire.List)
            {
                request.Run = List;
            }
            else if (!Wire.IsOneLine(command) || !routes.Any(route => route.Take(request)))
            {
                peer.Send($"{Wire.Exception} unknown command {Wire.Quote(Wire.Start(command, 200))}");
                return;
            }
            peer.Played = true;
            current = request;
            if (options.Deadline > TimeSpan.Zero && command != Wire.Quit)
            {
                request.Deadline = new Timer(_ => Expire(request), null, options.Deadline, Timeout.InfiniteTimeSpan);
            }
            Signal();
        }

        private void Answer(Request request, IEnumerable<string> reply)
        {
            if (request.Peer.Stale)
            {
                request.Peer.Stale = false;
                string list = string.Join(",", routes.Select(route => route.Definition?.ToJson()).Where(json => json != null));
                reply = reply.Append($"{Wire.Commands} {{\"version\":1,\"commands\":[{list}]}}");
            }
            request.Peer.Send(string.Join("\n", reply));
            if (request.Command == Wire.Quit || request.Peer.LastWord)
            {
                Drop(request.Peer);
            }
        }

        /// <summary>Ends the request, if any, without a reply. Its lines wait for the next.</summary>
        private void Abandon()
        {
            EndLine(false);
            Release();
            lines.Drain().ForEach(line => earlier.Add(line));
        }

        private void Release()
        {
            current?.Deadline?.Dispose();
            current = null;
        }

        private void Post(Action? callback)
        {
            if (callback == null)
            {
                return;
            }
            if (events.Count == MaxEvents)
            {
                events.RemoveRange(0, 2); // a whole visit, so that the two kinds still alternate
            }
            events.Add(callback);
            Signal();
        }

        private void Signal()
        {
            hasWork = true;
            Monitor.PulseAll(Gate);
        }
    }
}
