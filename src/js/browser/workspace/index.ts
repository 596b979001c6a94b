// Serves a directory handle, and optionally an editor of its files, to the bridge.
import type {
  UnderwrittenFileOperation,
  UnderwrittenPageCapability,
  UnderwrittenWorkspaceAction,
} from "../../contract/index.js";
import { ActionError } from "../action-error.js";
import { type BridgeConnection, type ConnectOptions, connectUnderwrittenBridge } from "../connection.js";
import type { PageState } from "../page.js";
import { DocumentVersions, isMarkedUnsaved } from "./documents.js";
import type { WorkspaceEditor } from "./editor.js";
import { getFile, readText } from "./entries.js";
import { authenticate } from "./handshake.js";
import { type IdentifiedDirectory, identifyDirectory } from "./identity.js";
import { DirectoryStorage } from "./storage.js";

export interface WorkspaceOptions extends Pick<ConnectOptions, "onStatus" | "ports"> {
  /** The directory that the page shows now, if any. Call `update()` when it changes. */
  getDirectory(): FileSystemDirectoryHandle | undefined;
  /** Without it, the agent has only the tools for saved files. */
  editor?: WorkspaceEditor;
  /** @internal */
  extension?: ExtensionHooks;
}

/** @internal */
export interface ExtensionHooks {
  version: string;
  secret: string;
  /** Why the editor cannot be used now. */
  getEditorProblem(): string | undefined;
  /** Each throws to refuse. */
  beforeAction(action: UnderwrittenWorkspaceAction): Promise<void>;
  checkOperation(operation: UnderwrittenFileOperation): void;
  afterAction(action: UnderwrittenWorkspaceAction): void;
}

/** Like `connectUnderwrittenBridge`, with every action implemented. */
export async function connectWorkspace(options: WorkspaceOptions): Promise<BridgeConnection> {
  const { ports, onStatus, extension } = options;
  const workspace = new Workspace(options);
  await workspace.identifyDirectory();
  const connection = connectUnderwrittenBridge({
    ports,
    onStatus,
    getState: () => workspace.getState(),
    onAction: (action) => workspace.run(action as unknown as UnderwrittenWorkspaceAction),
    authenticate: extension && ((link, port) => authenticate(link, port, extension.secret)),
  });
  const { update, close } = connection;
  const recordTyping = (): void => workspace.documents?.recordTyping();
  addEventListener("beforeinput", recordTyping, true);
  return Object.assign(connection, {
    update: (): void => void workspace.identifyDirectory().then(update),
    close: (): void => (removeEventListener("beforeinput", recordTyping, true), close()),
  });
}

class Workspace {
  readonly documents?: DocumentVersions;
  readonly #identities = new WeakMap<FileSystemDirectoryHandle, IdentifiedDirectory>();
  /** By workspace id. A call that has begun in a directory ends there, although the page has left it. */
  readonly #storages = new Map<string | null, DirectoryStorage>();

  constructor(readonly options: WorkspaceOptions) {
    this.documents = options.editor && new DocumentVersions(options.editor);
  }

  async identifyDirectory(): Promise<void> {
    const handle = this.options.getDirectory();
    if (!handle || this.#identities.has(handle)) return;
    const identity = await identifyDirectory(handle);
    this.#identities.set(handle, identity);
    this.#storages.set(identity.id, new DirectoryStorage(handle));
  }

  getState(): PageState {
    const { editor, extension } = this.options;
    const editorProblem = extension?.getEditorProblem();
    const open = editorProblem ? undefined : editor?.getDocuments();
    const active = open?.documents[open.activeIndex];
    const capabilities: UnderwrittenPageCapability[] = ["storage"];
    if (editor) capabilities.push("documents");
    if (active?.normalization) capabilities.push("normalization");
    const directory = this.#getIdentity();
    return {
      activeFilePath: active?.path ?? null,
      title: active?.title ?? "",
      dirty: active !== undefined && isMarkedUnsaved(active),
      storageMode: directory?.isNative ? "native-folder" : "origin-private",
      nativeFolderSelected: directory?.isNative,
      page: { capabilities, workspaceId: directory?.id, editorProblem, extensionVersion: extension?.version },
    };
  }

  async run(action: UnderwrittenWorkspaceAction): Promise<unknown> {
    const { extension } = this.options;
    await extension?.beforeAction(action);
    const result = await this.#dispatch(action);
    extension?.afterAction(action);
    return result;
  }

  async #dispatch(action: UnderwrittenWorkspaceAction): Promise<unknown> {
    switch (action.type) {
      case "stat":
        return (await this.#getStorage(action)).stat(action.paths);
      case "read_directories":
        return (await this.#getStorage(action)).readDirectories(action.paths);
      case "read_files":
        return (await this.#getStorage(action)).readFiles(action.paths, action.maxBatchBytes, action.maxFileBytes);
      case "change_files":
        return (await this.#getStorage(action)).changeFiles(action.operations, this.options.extension?.checkOperation);
      case "refresh_tree":
        return void (await this.options.editor?.refreshTree?.());
      case "get_documents":
        return this.#getDocuments(action).report(action.knownVersions);
      case "edit_document":
        return this.#getDocuments(action).edit(action);
      case "mark_saved":
        return this.#getDocuments(action).markSaved(action);
      case "move_documents":
        return void (await this.#getDocuments(action).editor.move(action.from, action.to));
      case "open_document": {
        const { editor } = this.#getDocuments(action);
        const open = editor.getDocuments().documents.find(({ path }) => path === action.path);
        const { root } = await this.#getStorage(action);
        const { text } = open ?? (await readText(await (await getFile(root, action.path)).getFile()));
        return void (await editor.open(action.path, text));
      }
      default:
        throw new ActionError("UNAVAILABLE", "This page cannot run that action. Update the package and the page.");
    }
  }

  #getIdentity(): IdentifiedDirectory | undefined {
    const handle = this.options.getDirectory();
    return handle && this.#identities.get(handle);
  }

  async #getStorage({ workspaceId }: UnderwrittenWorkspaceAction): Promise<DirectoryStorage> {
    const storage = this.#storages.get(workspaceId);
    if (!storage) throw new ActionError("UNAVAILABLE", "The page shows no folder. Ask the user to choose one there.");
    if (this.#identities.get(storage.root)?.isNative) await storage.requirePermission();
    return storage;
  }

  #getDocuments({ workspaceId }: UnderwrittenWorkspaceAction): DocumentVersions {
    const problem = this.options.extension?.getEditorProblem();
    if (problem || !this.documents) throw new ActionError("UNAVAILABLE", problem ?? "This page has no editor.");
    if (workspaceId !== (this.#getIdentity()?.id ?? null))
      throw new ActionError("WORKSPACE_CHANGED", "The editor shows another directory.");
    return this.documents;
  }
}
