// The page's line to the bridge: it pairs, follows the socket, and pairs again whenever that is lost.
import { getResult, runTransaction } from "../browser/database.js";
import { ProjectBridgeError } from "./error.js";
import type { ProjectSocketMessage } from "./generated.js";

const TOKEN_DATABASE = "underwritten-mcp-pairings";
const TOKEN_STORE = "tokens";
const RETRY_MS = 1000;
/** Tabs of one browser pair at the same moment, and the winner needs this long to leave its token for the others. */
const TOKEN_MS = 250;

const FORBIDDEN = new ProjectBridgeError(
  "This page's Content-Security-Policy blocks the bridge. In development, add http://127.0.0.1:* and ws://127.0.0.1:* to its connect-src.",
  "forbidden_by_page",
);

export interface Listener {
  onMessage(message: ProjectSocketMessage): void;
  onLost(problem?: ProjectBridgeError): void;
}

export class Connection {
  #sessionToken?: string;
  #socket?: WebSocket;
  #retry?: ReturnType<typeof setTimeout>;
  #isClosed = false;
  #isForbidden = false;

  constructor(
    readonly bridgeUrl: string,
    readonly projectId: string,
    readonly listener: Listener,
  ) {
    document.addEventListener("securitypolicyviolation", ({ blockedURI }) => {
      this.#isForbidden ||= blockedURI.replace(/^ws/, "http").startsWith(bridgeUrl);
    });
    this.#connect();
  }

  async post<T>(path: string, fields: object): Promise<T> {
    const body = JSON.stringify({ projectId: this.projectId, sessionToken: this.#sessionToken, ...fields });
    const reply = await fetch(this.bridgeUrl + path, { method: "POST", body })
      .then((response) => response.json() as Promise<T & { error?: { code: string; message: string } }>)
      .catch(async () => Promise.reject(await this.#explainUnreachable()));
    if (reply.error) throw new ProjectBridgeError(reply.error.message, reply.error.code);
    return reply;
  }

  async pair(path: "/pair" | "/takeover"): Promise<void> {
    // Tabs of one browser share the pairing. This is where Nudge's inspector keeps it too.
    const key = `nudge-ui-agent-session:${encodeURIComponent(this.projectId)}`;
    // An app that signs its user out often clears `localStorage`, so IndexedDB has a copy.
    const readCopy = () =>
      runTransaction(TOKEN_DATABASE, TOKEN_STORE, (store) => getResult<string | undefined>(store.get(key)));
    const known = localStorage.getItem(key) ?? this.#sessionToken ?? (await readCopy());
    const page = { origin: location.origin, pageUrl: location.pathname.slice(0, 2048), sessionToken: known };
    const { sessionToken } = await this.post<{ sessionToken: string }>(path, page);
    localStorage.setItem(key, (this.#sessionToken = sessionToken));
    await runTransaction(TOKEN_DATABASE, TOKEN_STORE, (store) => getResult(store.put(sessionToken, key)));
    this.#stop();
    if (this.#isClosed) return;
    // Unlike an event stream, a socket takes none of the six connections that all tabs share.
    const query = new URLSearchParams({ projectId: this.projectId, sessionToken });
    const socket = (this.#socket = new WebSocket(`${this.bridgeUrl.replace("http", "ws")}/socket?${query}`));
    socket.addEventListener("message", ({ data }) => this.listener.onMessage(JSON.parse(data) as ProjectSocketMessage));
    socket.addEventListener("close", () => socket === this.#socket && this.#reconnect());
  }

  close(): void {
    this.#isClosed = true;
    this.#stop();
  }

  #connect(): void {
    void this.pair("/pair")
      .catch(async (error: ProjectBridgeError) => {
        if (error.code !== "already_paired") throw error;
        await new Promise((resume) => setTimeout(resume, TOKEN_MS));
        return this.pair("/pair");
      })
      .catch((error: ProjectBridgeError) => this.#socket ?? this.#reconnect(error));
  }

  #reconnect(problem?: ProjectBridgeError): void {
    this.#stop();
    if (this.#isClosed) return;
    this.#retry = setTimeout(() => this.#connect(), RETRY_MS);
    this.listener.onLost(this.#isForbidden ? FORBIDDEN : problem);
  }

  #stop(): void {
    this.#socket?.close();
    this.#socket = undefined;
    clearTimeout(this.#retry);
  }

  /** A page may not read the refusal of its origin, but it can tell that something answered. */
  async #explainUnreachable(): Promise<ProjectBridgeError> {
    const health = `${this.bridgeUrl}/health`;
    const answers = (mode: RequestMode): Promise<boolean> => fetch(health, { mode }).then(Boolean, () => false);
    if ((await answers("no-cors")) && !(await answers("cors"))) {
      const advice = `The bridge does not allow ${location.origin}. Add it to allowedOrigins.`;
      return new ProjectBridgeError(advice, "origin_not_allowed");
    }
    const advice = "The bridge cannot be reached. Check that the development server is running.";
    return new ProjectBridgeError(advice, "unreachable");
  }
}
