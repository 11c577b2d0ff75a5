// A host page around the official bridge. The test exposes callTool, which reaches the real server.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

// What the specification has a host allow a view that declares no domains.
const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

window.showView = async ({ html, hostContext, capabilities }) => {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.style = "display: block; width: 100%; height: 10px; border: 0";
  document.body.style.margin = 0;
  document.body.replaceChildren(frame);

  const bridge = new AppBridge(null, { name: "test-host", version: "1" }, capabilities, { hostContext });
  bridge.onerror = (error) => console.error(error);
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.oncalltool = (params) => window.callTool(params.name, params.arguments);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html.replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${POLICY}">`);
  await initialized;
  window.bridge = bridge;
};
