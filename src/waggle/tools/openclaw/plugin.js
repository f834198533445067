// Waggle's plugin for OpenClaw. `waggle hooks uninstall openclaw` removes it.
import { only, relay } from "../hook_relay.js";

const ROUTING = ["baseUrl", "id", "model", "primary", "fallbacks"];
const MAX_SESSIONS = 1000;

/** Not a heartbeat, a schedule or another agent, and not a group chat, where others would write and read the notes. */
const isPersonal = (ctx) =>
  (ctx.trigger ?? "user") === "user" &&
  (ctx.inputProvenance?.kind ?? "external_user") === "external_user" &&
  !/:(subagent|cron|hook|group|channel):/.test(ctx.sessionKey ?? "");

function answerIn(messages) {
  const last = messages?.at(-1);
  if (last?.role !== "assistant" || ["error", "aborted"].includes(last.stopReason)) return "";
  if (typeof last.content === "string") return last.content;
  return last.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

export default {
  id: "waggle",
  name: "Waggle",
  register(api) {
    // Only a turn's own events name its folder and model, and OpenClaw may register a plugin several times.
    const sessions = (globalThis[Symbol.for("waggle.sessions")] ??= new Map());

    function report(name, ctx, fields) {
      if (!sessions.has(ctx.sessionId)) return "";
      return relay({ hook_event_name: name, ...sessions.get(ctx.sessionId), turn_id: ctx.runId, ...fields });
    }

    api.on("before_prompt_build", async (event, ctx) => {
      const isKnown = sessions.delete(ctx.sessionId);
      if (!isPersonal(ctx)) return;
      if (sessions.size >= MAX_SESSIONS) sessions.delete(sessions.keys().next().value);
      const { models, agents } = api.runtime?.config?.current?.() ?? api.config;
      sessions.set(ctx.sessionId, {
        session_id: ctx.sessionId,
        cwd: ctx.workspaceDir,
        agent: ctx.agentId,
        model: `${ctx.modelProviderId}/${ctx.modelId}`,
        config: only(ROUTING, { models, agents }),
      });
      if (!isKnown && !event.messages?.length) report("SessionStart", ctx);
      // OpenClaw leaves added context out of the history, so every turn begins without notes.
      const prompt = event.currentUserMessage ?? event.prompt;
      const context = await report("UserPromptSubmit", ctx, { prompt, new_context: true });
      if (context) return { prependContext: context };
    });
    api.on("after_tool_call", ({ toolName, params, toolCallId }, ctx) => {
      report("PostToolUse", ctx, { tool_name: toolName, tool_input: params, tool_use_id: toolCallId });
    });
    api.on("agent_end", async ({ success, messages }, ctx) => {
      if (success) await report("Stop", ctx, { last_assistant_message: answerIn(messages) });
    });
    api.on("before_compaction", (_, ctx) => void report("PreCompact", ctx));
    api.on("session_end", async (_, ctx) => {
      await report("SessionEnd", ctx);
      sessions.delete(ctx.sessionId);
    });
  },
};
