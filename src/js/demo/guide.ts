// The command that the page suggests next.

/** From the command that serves the page. */
export interface Settings {
  ports: number[] | null;
  /** How to run that command again. */
  command: string;
  isWindows: boolean;
}

/** `changeIds` are the agent's writes so far. Each command names this tab, in case the real website is open too. */
export function suggestCommand(
  { command, isWindows }: Settings,
  text: string,
  changeIds: (string | null)[],
  sessionId: string,
): { advice: string; line: string } {
  const [first] = changeIds;
  if (changeIds.length === 0 && text.split(" teh ").length === 2) {
    const edits = `'${JSON.stringify([{ type: "replace", target: { text: " teh " }, newText: " the " }])}'`;
    // Windows' shells drop the quotes from JSON in an argument.
    const edit = isWindows ? `${edits} | ${command} document edit -` : `${command} document edit ${edits}`;
    return {
      advice: `Fix the typo in the draft. Run this in ${isWindows ? "PowerShell" : "a terminal"} and watch the page:`,
      line: `${edit} --session-id ${sessionId}`,
    };
  }
  if (changeIds.length === 1 && first) {
    const line = `${command} undo ${first} --session-id ${sessionId}`;
    return { advice: "That edit came through the bridge. Now take it back:", line };
  }
  return {
    advice:
      "Connect your agent, then keep typing while it finishes the story. This shows how for Claude Code; --help lists the other hosts:",
    line: `${command} config claude-code`,
  };
}
