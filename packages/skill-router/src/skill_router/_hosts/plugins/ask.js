// Written by `skill-router install`, and removed by `skill-router uninstall`. Edits are lost.
import { execFile } from "node:child_process";

const hook = __HOOK__;

// The hint for the turn that `describe` returns, if any. Whatever goes wrong, there is none.
async function ask(describe) {
  try {
    const turn = JSON.stringify(await describe());
    const limit = { timeout: hook.seconds * 1000, killSignal: "SIGKILL", windowsHide: true };
    const reply = await new Promise((resolve) => {
      const child = execFile(hook.program, [hook.host], limit, (_, stdout) => resolve(stdout));
      child.stdin.on("error", () => {}).end(turn);
    });
    return JSON.parse(reply).context;
  } catch {
    return undefined;
  }
}

// The Markdown files that the model has read, in messages of pi's format.
function filesRead(messages) {
  return messages
    .flatMap((message) => message?.content ?? [])
    .filter((part) => part.type === "toolCall" && part.name === "read")
    .map((part) => part.arguments?.path)
    .filter((path) => String(path).endsWith(".md"));
}
