// A small game with a frame loop, for an agent to play: Sample --port=9000
using System;
using System.Threading;
using GameTcp;

using var agent = new Handler(new HandlerOptions
{
    KeepRunning = Array.IndexOf(args, "--keep-running") >= 0,
    LineFraming = Array.IndexOf(args, "--line-framing") >= 0,
    OnQuit = () => Console.WriteLine("The ferry ties up."),
});
agent.CaptureConsole();

string[] stops = { "the mill", "the weir", "the sea" };
int stop = 0, framesToGo = 0;
long coins = 0;

agent.Handle("system_launch_program", _ => ShowStop());
agent.Define("game_select_option", "Choose an option.", new[] { new Param("option_index", ParamType.Integer) { Minimum = 0 } }, request =>
{
    if (request.GetInteger("option_index") != 0 || stop == stops.Length - 1)
    {
        request.Fail("there is no such option");
        return;
    }
    Console.WriteLine("You push off.");
    framesToGo = 10; // the reply waits for the crossing
});
agent.Define("add_coins", "Give the player coins.", new[] { new Param("amount", ParamType.Integer) { Minimum = 1 } }, request =>
{
    coins = checked(coins + request.GetInteger("amount"));
    Console.WriteLine($"Coins: {coins}");
    request.Respond();
});

if (!agent.Listen(args))
{
    Console.Error.WriteLine("usage: Sample --port=N [--keep-running] [--line-framing]");
    return 2;
}
while (agent.Update())
{
    if (framesToGo > 0 && --framesToGo == 0)
    {
        stop++;
        ShowStop();
    }
    Thread.Sleep(16);
}
return 0;

void ShowStop()
{
    Console.WriteLine($"The ferry is at {stops[stop]}.");
    Console.WriteLine(stop < stops.Length - 1 ? "0: Row on" : "The end.");
    agent.Respond(); // it is the player's turn
}
