export default function (pi) {
  pi.on("before_agent_start", async (event, context) => {
    const hint = await ask(() => {
      const entries = context.sessionManager.getBranch();
      const recent = entries.slice(entries.findLastIndex((e) => e.type === "compaction") + 1);
      return {
        prompt: event.prompt,
        cwd: context.cwd,
        session_id: context.sessionManager.getSessionId(),
        skills: event.systemPromptOptions?.skills,
        loaded: filesRead(recent.map((entry) => entry.message)),
      };
    });
    if (hint) return { message: { customType: "skill-router", content: hint, display: false } };
  });
}
