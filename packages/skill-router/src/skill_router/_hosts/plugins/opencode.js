export const SkillRouter = async ({ client, directory }) => ({
  "chat.message": async ({ sessionID }, { message, parts }) => {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    const text = await ask(async () => {
      const { data } = await client.session.messages({ path: { id: sessionID } });
      const past = (data ?? []).flatMap((earlier) => earlier.parts);
      return {
        prompt: typed.map((part) => part.text).join("\n"),
        cwd: directory,
        session_id: sessionID,
        loaded: past
          .slice(past.findLastIndex((part) => part.type === "compaction") + 1)
          .filter((part) => part.tool === "skill")
          .map((part) => part.state.input?.name),
      };
    });
    if (!text) return;
    const id = `${parts.at(-1).id}h`; // Parts are ordered by their ids.
    parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
  },
});
