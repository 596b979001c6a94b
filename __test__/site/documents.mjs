// Documents made of blocks that the website's editor rewrites. Each `@` becomes a word that occurs once.

export const BLOCKS = [
  "Plain @ and @.",
  "Use bash, café and 漢字 @  \nafter a hard break @.",
  "```js\nlet @;\n```",
  "```Rust \n\t@\n\n```",
  "```text\n@\n```",
  "```\n```",
  '```sh title="x"\necho @\n```',
  "```{r}\n@\n```",
  "``` python\n@\n```",
  "````md\n```yml\n@\n```\n````",
  "~~~rs\n# @\n~~~",
  "- item @\n  ```sh\n  ls @\n  ```\n- next",
  "> ```py\n> @\n> ```",
  "    ```\n    @",
  "| Name     | City |\n|:---------|-----:|\n| @ | @   |\n|   x  |@|",
  "| a \\| b | c |\n| --- | :-: |\n| @ | `x\\|y` |",
  "|a|b \\| c|\n|---|---|\n|@|x \\| y @|\n|short|",
  "1. one\n\n   | in | list |\n   | ---- | ---- |\n   | @ |  |",
  "a | b\n--- | ---\n@ | @",
  "$$\nx\n=\n@\n$$",
  "<details>\n<summary>@</summary>\n\n@\n\n</details>",
  "<!-- @\n# not a heading\n-->",
  "---",
  "[CODEBLOCK:code-block-import-9]",
];
const FRONT_MATTER = ["", "", "---\ntitle: @\n# comment\n---\n\n", "+++\n# comment\nt = '@'\n+++\n\n"];

export function writer(random) {
  let words = 0;
  const word = () => `w${++words}z`;
  const fill = (text) => text.replaceAll("@", word);
  const block = () => fill(random(BLOCKS));
  const section = () => [`## h${++words}z`, fill("Text @."), ...Array.from({ length: random(3) }, block)].join("\n\n");
  function document() {
    const sections = Array.from({ length: 2 + random(2) }, section);
    const text = fill(random(FRONT_MATTER)) + sections.join("\n\n") + random(["\n", "\n", ""]);
    return random(3) === 0 ? text.replaceAll("\n", "\r\n") : text;
  }
  return { word, block, section, document };
}
