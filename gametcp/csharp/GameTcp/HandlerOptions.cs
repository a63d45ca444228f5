#nullable enable
using System;

namespace GameTcp
{
    /// <summary>Configures a <see cref="Handler"/>, which copies it.</summary>
    public sealed class HandlerOptions
    {
        /// <summary>Ends a command that has not responded in that time, with an exception. Zero waits for ever.</summary>
        public TimeSpan Deadline { get; set; }

        /// <summary>
        /// Bounds the log lines of one command: beyond it the middle is dropped and counted. Lines
        /// between commands get a quarter as much. It is kept within 1 KiB and 4 MiB.
        /// </summary>
        public int MaxReplyBytes { get; set; } = 64 << 10;

        /// <summary>What a client must present first. The default is GAMETCP_TOKEN, which a launcher sets.</summary>
        public string? Token { get; set; }

        /// <summary>Takes a command a line and ends each reply with a lone dot, for typing at nc.</summary>
        public bool LineFraming { get; set; }

        /// <summary>Lets the game outlive its client and take another.</summary>
        public bool KeepRunning { get; set; }

        /// <summary>Runs inside <see cref="Handler.Update"/>, when a connection has sent its first command.</summary>
        public Action? OnConnect { get; set; }

        /// <summary>Runs inside <see cref="Handler.Update"/>.</summary>
        public Action? OnDisconnect { get; set; }

        /// <summary>Runs inside <see cref="Handler.Update"/>. What it logs is the reply to game_quit.</summary>
        public Action? OnQuit { get; set; }

        internal HandlerOptions Copy() => (HandlerOptions)MemberwiseClone();
    }
}
