// Each end proves that it knows the extension's secret, and neither sends it.
import type { Link } from "../link.js";

/** Resolves to whether the bridge on `link` knows `secret`. Only then does it get this page's proof. */
export async function authenticate(link: Link, port: number, secret: string): Promise<boolean> {
  const encoder = new TextEncoder();
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(secret), algorithm, false, ["sign"]);
  const pageNonce = crypto.randomUUID();
  const { proof, nonce: bridgeNonce } = await link.request({ type: "challenge", nonce: pageNonce });

  async function sign(role: string): Promise<string> {
    const parts = [role, location.origin, String(port), link.page.focus.sessionId, pageNonce, bridgeNonce];
    const signature = await crypto.subtle.sign(algorithm, key, encoder.encode(JSON.stringify(parts)));
    return Array.from(new Uint8Array(signature), (byte) => byte.toString(16).padStart(2, "0")).join("");
  }

  // The nonce is used once, so the duration of this comparison reveals nothing of use.
  if (proof !== (await sign("bridge"))) return false;
  await link.request({ type: "prove", proof: await sign("page") });
  return true;
}
