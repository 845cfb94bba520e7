// Starts `typedtorch server` from the selected Python interpreter, and again when that changes.

const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

// `python -m` would let a `random.py` or a `typedtorch/` in the workspace stand in for the real one.
const PRELUDE = "import sys; sys.path[:] = filter(None, sys.path); ";
const PROBE = `${PRELUDE}import typedtorch.server`;
const SERVE = `${PRELUDE}from typedtorch.cli import main; sys.exit(main(['server']))`;

let client;
// Restarts queue up here, so that two servers never run at once.
let restarting = Promise.resolve();

async function activate(context) {
  const log = vscode.window.createOutputChannel("typedtorch", { log: true });
  const python = await vscode.extensions.getExtension("ms-python.python")?.activate();
  const restart = () => {
    restarting = restarting
      .then(stop)
      .then(() => start(python, log))
      .catch((error) => log.error(error));
    return restarting;
  };
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("typedtorch.restart", restart),
    vscode.commands.registerCommand("typedtorch.summary", showSummary),
    vscode.workspace.onDidChangeWorkspaceFolders(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("typedtorch")) restart();
    }),
  );
  if (python) {
    context.subscriptions.push(python.environments.onDidChangeActiveEnvironmentPath(restart));
  }
  await restart();
}

async function findInterpreter(python, folder) {
  const named = vscode.workspace.getConfiguration("typedtorch").get("interpreter");
  const selected = python?.environments.getActiveEnvironmentPath(folder);
  // The selection may be an environment's folder.
  const environment = !named && selected && (await python.environments.resolveEnvironment(selected));
  const onPath = process.platform === "win32" ? "python" : "python3";
  return named || environment?.executable.uri?.fsPath || onPath;
}

async function start(python, log) {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const command = await findInterpreter(python, folder);
  const options = { cwd: folder?.fsPath };
  try {
    await promisify(execFile)(command, ["-c", PROBE], options);
  } catch (error) {
    log.error(error.message);
    const cause = error.stderr?.trim().split("\n").pop() || error.message;
    vscode.window.showWarningMessage(
      `typedtorch cannot start from ${command} (${cause}). Install it there, or select another interpreter.`,
    );
    return;
  }
  log.info(`Starting from ${command}`);
  const documentSelector = ["file", "untitled", "vscode-notebook-cell"].map((scheme) => ({
    scheme,
    language: "python",
  }));
  const server = { command, args: ["-c", SERVE], options };
  client = new LanguageClient("typedtorch", server, { documentSelector, outputChannel: log });
  await client.start();
}

async function stop() {
  const running = client;
  client = undefined;
  if (running?.isRunning()) await running.dispose();
}

async function showSummary() {
  if (!client?.isRunning()) {
    vscode.window.showWarningMessage("typedtorch is not running. Its output channel says why.");
    return;
  }
  const progress = { location: vscode.ProgressLocation.Window, title: "typedtorch: checking" };
  const { lines } = await vscode.window.withProgress(progress, () =>
    client.sendRequest("typedtorch/summary", {}),
  );
  vscode.window.showInformationMessage(`${lines.join(". ")}.`);
}

module.exports = { activate, deactivate: () => restarting.then(stop) };
