export default {
  id: "skill-router",
  register(api) {
    api.on("before_prompt_build", async (event, context) => {
      // No person wrote the prompt of these runs.
      if (["heartbeat", "memory", "overflow"].includes(context.trigger)) return;
      const hint = await ask(() => ({
        prompt: event.currentUserMessage ?? event.prompt,
        cwd: context.workspaceDir,
        session_id: context.sessionId,
        platform: context.agentId,
        loaded: filesRead(event.messages),
      }));
      if (hint) return { prependContext: hint };
    });
  },
};
