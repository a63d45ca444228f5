// The game of the contract suite, as fixture_test.go is in Go.
using System;
using System.Globalization;
using System.Linq;
using System.Threading;
using GameTcp;

// Numbers on the wire must not follow the player's language.
var local = (CultureInfo)CultureInfo.InvariantCulture.Clone();
(local.NumberFormat.NumberDecimalSeparator, local.NumberFormat.NumberGroupSeparator) = (",", ".");
CultureInfo.DefaultThreadCurrentCulture = local;

using var h = new Handler(new HandlerOptions
{
    KeepRunning = args.Contains("--keep-running"),
    LineFraming = args.Contains("--line-framing"),
    Deadline = TimeSpan.FromMilliseconds(args.Contains("--deadline") ? 300 : 0),
    OnQuit = () => Console.WriteLine("bye"),
});
h.CaptureConsole();

string[] sides = { "left", "right" };
int due = 0;
Action? then = null;
void Simple(string name, Action<Request> action) => h.Define(name, "", Array.Empty<Param>(), action);
void Counting(string name, Action<Request, int> action) =>
    h.Define(name, "", new[] { new Param("count", ParamType.Integer) { Minimum = 0 } }, r => action(r, (int)r.GetInteger("count")));

h.Define("echo", "Print the arguments.", new[]
{
    new Param("text") { Description = "Any text" },
    new Param("count", ParamType.Integer) { Optional = true },
    new Param("ratio", ParamType.Number) { Optional = true },
    new Param("flag", ParamType.Boolean) { Optional = true },
    new Param("side") { Optional = true, Values = sides },
}, r =>
{
    Console.WriteLine(r.GetString("text"));
    if (r.Has("count")) h.Log(r.GetInteger("count").ToString(CultureInfo.InvariantCulture));
    if (r.Has("ratio")) h.Log(r.GetNumber("ratio").ToString(CultureInfo.InvariantCulture));
    if (r.GetBoolean("flag")) h.Log("true");
    if (r.Has("side")) h.Log(r.GetString("side"));
    r.Respond();
});
Counting("wait", (r, n) =>
{
    h.Log("waiting");
    (due, then) = (n, () => { h.Log("done"); h.Respond(); });
});
Counting("flood", (r, n) =>
{
    for (int i = 0; i < n; i++) h.Writer.WriteLine($"line {i}");
    r.Respond();
});
Counting("long", (r, n) => { h.Log(new string('é', n) + "\nnext"); r.Respond(); });
Simple("hang", _ => h.Log("hanging"));
Simple("boom", _ => { Console.Write("before"); throw new InvalidOperationException("explode"); });
Simple("later", r => { r.Respond(); (due, then) = (1, () => h.Log("afterwards")); });
Simple("threaded", r =>
{
    Console.WriteLine("first");
    var thread = new Thread(() => Console.Error.WriteLine("second"));
    thread.Start();
    thread.Join();
    Console.WriteLine("third");
    r.Respond();
});
Simple("picture", r =>
{
    r.AddImage(Convert.FromBase64String(Environment.GetEnvironmentVariable("FIXTURE_PNG") ?? ""));
    h.Log("drawn");
    r.Respond();
});
Simple("learn", r => { Simple("learnt", next => next.Respond()); r.Respond(); });

// What only this handler has.
h.Handle(@"swap (\w+) (\w+)", r => { h.Log($"{r.Args[1]} {r.Args[0]}"); r.Respond(); });
Simple("engine_errors", r =>
{
    for (int i = 0; i < 60; i++) h.LogException("NullReferenceException: no door\n  at Door.Update()\n");
});

h.Listen(args);
while (h.Update())
{
    if (due == 0)
    {
        h.WaitForWork();
        continue;
    }
    Thread.Sleep(16);
    if (--due == 0) then?.Invoke();
}
