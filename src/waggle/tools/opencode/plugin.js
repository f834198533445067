// Waggle's plugin for opencode. `waggle hooks uninstall opencode` removes it.
import { only, relay } from "../hook_relay.js";

const ROUTING = ["baseURL", "api", "model", "small_model"];

/** opencode fails the turn if a hook throws. */
const failOpen = (hooks) =>
  Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, (...given) => hook(...given).catch(() => {})]));

export const Waggle = async ({ directory }) => {
  const sessions = new Map();
  const pending = new Set();
  let config;

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, { texts: new Map() });
    return sessions.get(id);
  }

  function report(name, id, fields) {
    const { model, isDelegated } = session(id);
    if (isDelegated) return ""; // A sub-agent talks with its parent, not with the person.
    const routing = config && only(ROUTING, config);
    const printed = relay({ hook_event_name: name, session_id: id, cwd: directory, model, config: routing, ...fields });
    pending.add(printed);
    return printed.finally(() => pending.delete(printed));
  }

  function reportTool(name, { sessionID, tool, callID }, args) {
    report(name, sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID });
  }

  function finish({ id, sessionID, finish, summary, error }) {
    const { texts } = session(sessionID);
    if (texts.size && !summary && !error && finish !== "tool-calls") {
      report("Stop", sessionID, { turn_id: id, last_assistant_message: [...texts.values()].join("\n") });
    }
    texts.clear();
  }

  return failOpen({
    async config(loaded) {
      config = loaded; // Later plugins may still change it.
    },
    async event({ event: { type, properties } }) {
      const { info, part } = properties;
      if (type === "session.created") {
        Object.assign(session(info.id), { isNew: true, isDelegated: Boolean(info.parentID) });
        report("SessionStart", info.id);
      } else if (type === "message.part.updated" && part.type === "text" && part.time?.end && !part.synthetic) {
        session(part.sessionID).texts.set(part.id, part.text);
      } else if (type === "message.updated" && info.role === "assistant" && info.time.completed) {
        finish(info);
      }
    },
    async "command.execute.before"({ sessionID, command, arguments: rest }) {
      session(sessionID).typed = `/${command} ${rest}`.trim(); // The message will hold the command's template.
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const { isNew, typed } = session(sessionID);
      const model = `${message.model.providerID}/${message.model.modelID}`;
      Object.assign(session(sessionID), { model, isNew: false, typed: undefined });
      const texts = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      const fields = { turn_id: message.id, prompt: typed ?? texts.join("\n"), new_context: isNew };
      const text = await report("UserPromptSubmit", sessionID, fields);
      // A synthetic part is stored with the message and sent to the model, but not shown. Parts are ordered by id.
      const id = `${parts.at(-1).id}w`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    async "tool.execute.before"(call, { args }) {
      if (call.tool === "task" && args.task_id) session(args.task_id).isDelegated = true;
      reportTool("PreToolUse", call, args);
    },
    async "tool.execute.after"(call) {
      reportTool("PostToolUse", call, call.args);
    },
    async "experimental.session.compacting"({ sessionID }) {
      report("PreCompact", sessionID);
    },
    async dispose() {
      await Promise.all([...pending, ...[...sessions.keys()].map((id) => report("SessionEnd", id))]);
    },
  });
};
