"""Claude Code."""

from harness_components.export.targets import CLAUDE
from optimizer.agents.outside.agent_run import AgentRun
from optimizer.agents.outside.packaged import LIMITATIONS, PackagedAgent
from optimizer.sandbox import Completed

_SWITCHES = (
    "IS_SANDBOX",  # Without it, root may not skip the permission prompts.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
)
# The meter answers only when the whole reply is there.
_WAITS = ("API_TIMEOUT_MS", "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS", "CLAUDE_STREAM_IDLE_TIMEOUT_MS")


class Claude(PackagedAgent):
    name = "claude"
    limitations = f"The agent is Claude Code. {LIMITATIONS}"
    package = "@anthropic-ai/claude-code"
    target = CLAUDE

    async def work(self, run: AgentRun) -> Completed:
        job = run.job
        env = {
            **dict.fromkeys(_SWITCHES, "1"),
            **dict.fromkeys(_WAITS, str(int(job.max_seconds * 1000))),
            "ANTHROPIC_BASE_URL": run.meter.url,
            "ANTHROPIC_API_KEY": run.meter.token,
            "ENABLE_TOOL_SEARCH": "false",  # Only Anthropic's own API can load a tool later.
            "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_MAX_CONTEXT_TOKENS": str(job.model.context_window),
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(job.model.max_output_tokens),
            "SLASH_COMMAND_TOOL_CHAR_BUDGET": "30000",  # Or its own skills crowd out our descriptions.
            "CLAUDE_CODE_TMPDIR": str(run.home / "tmp"),
        }
        options = ["--print", "--model", run.model_name, "--dangerously-skip-permissions"]
        options += ["--strict-mcp-config", "--disallowed-tools", "WebSearch,WebFetch"]
        if (servers := run.home / str(CLAUDE.servers)).exists():
            options += ["--mcp-config", str(servers)]
        return await run.execute([str(self.program.path), *options], env, job.instruction)
