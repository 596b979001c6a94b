// What the test tab's editor makes of a text. `cases/forms.json` holds it to the real one. It shares
// nothing with the bridge's model, so that a wrong guess there cannot hide here.

const SAME_LANGUAGE = [
  ["", /^(plain(text)?|te?xt)$/],
  ["bash", /^(z?sh|shell)$/],
  ["clojure", /^clj[sc]?$/],
  ["cpp", /^c(\+\+|c|xx)$/],
  ["csharp", /^c[s#]$/],
  ["go", /^golang$/],
  ["haskell", /^hs$/],
  ["html", /^xml$/],
  ["jsx", /^([mc]?js|javascript)$/],
  ["julia", /^jl$/],
  ["kotlin", /^kts?$/],
  ["latex", /^tex$/],
  ["md", /^markdown$/],
  ["mermaid", /^mmd$/],
  ["objc", /^objective-c$/],
  ["perl", /^p[lm]$/],
  ["plantuml", /^(plant-|p)?uml$/],
  ["python", /^py$/],
  ["ruby", /^rb$/],
  ["rust", /^rs$/],
  ["tsx", /^(ts|typescript)$/],
  ["yaml", /^yml$/],
];

// These work on text in which every line ends with a line feed.
const GAP = "[^\\S\\n]*";
const ROW = `${GAP}\\|(?:[^\\n]*\\|)?${GAP}\\n`;
const TABLE = `${ROW}${GAP}\\|(?:${GAP}:?-{3,}:?${GAP}\\|)+${GAP}\\n(?:${ROW})*`;
const FENCE = `\`\`\`([\\w+.#-]*)${GAP}\\n`;
const CODE = `${FENCE}((?:[^\\n]*\\n)*?)\`\`\`${GAP}\\n`;
const PIECE = new RegExp(`(${TABLE})|${CODE}|[^\\n]*\\n`, "g");
const LOOSE = new RegExp(`^${GAP}${FENCE}$`);
const STAND_IN = /^\s*\[(?:table:(table-[a-z\d-]+)|codeblock:(code-block-[a-z\d-]+))]\s*$/i;

function codeBlock(given, code) {
  const language = given.toLowerCase();
  const renamed = SAME_LANGUAGE.find(([, names]) => names.test(language))?.[0] ?? language;
  return `\`\`\`${renamed}\n${code || "\n"}\`\`\`\n`;
}

function table(source) {
  const rows = source.match(/[^\n]+/g).map((row) => row.trim().slice(1, -1).split("|"));
  rows[1] = rows[0].map(() => "---");
  return rows.map((cells) => `| ${cells.map((cell) => cell.trim()).join(" | ")} |\n`).join("");
}

/** The editor's pieces for a text: whole blocks, and single lines that may be loose fences. */
export function toPieces(text, isMarkdown) {
  const named = new Map();
  const counts = { table: 0, "code-block": 0 };
  const block = (kind, shown) => (named.set(`${kind}-import-${++counts[kind]}`, shown), { shown, isBlock: true });
  const pieces = Array.from(`${text}\n`.matchAll(isMarkdown ? PIECE : /[^\n]*\n/g), ([line, rows, language, code]) => {
    if (rows) return block("table", table(rows));
    return language === undefined ? { shown: line } : block("code-block", codeBlock(language, code));
  }).map((piece) => {
    const [isStandIn, ...ids] = (!piece.isBlock && STAND_IN.exec(piece.shown)) || [];
    return isStandIn ? { shown: named.get(ids.join("")) ?? piece.shown, isBlock: true } : piece;
  });
  return pieces.at(-1).isBlock ? [...pieces, { shown: "\n" }] : pieces;
}

/** The pieces once the write view has emptied the first loose fence, if there is one. */
export function withFenceEmptied(pieces) {
  const at = pieces.findIndex(({ shown, isBlock }) => !isBlock && LOOSE.test(shown));
  if (at < 0) return undefined;
  const shown = codeBlock(LOOSE.exec(pieces[at].shown)[1], "");
  return pieces.toSpliced(at, 1, { shown, isBlock: true }, { shown: "\n" });
}

export const toText = (pieces) =>
  pieces
    .map(({ shown }) => shown)
    .join("")
    .slice(0, -1);
