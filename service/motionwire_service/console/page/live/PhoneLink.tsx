/** How to get this page onto a phone: a QR code, or what the server still lacks for one. */

import type { Token } from "motionwire-client";
import { useState } from "preact/hooks";
import type { Code, Reach } from "../generated";
import { Problem } from "../parts/basics";
import { useLoaded, usePolled } from "../parts/loading";
import { QrCode } from "../parts/QrCode";
import { get, isRefusal, key, post } from "../server";

const LOCAL = /^(localhost|127\..*|\[::1\])$/.test(location.hostname);
const HANDHELD = matchMedia("(pointer: coarse)").matches;
const TOKEN_S = 3600;
/** So that whoever scans it gets the whole of a token's life. */
const NEW_CODE_S = 30;

export const TRUST = (
  <>
    An iPhone must first install <a href="console/certificate.crt">the server's certificate</a>, and
    turn it on in Settings › General › About › Certificate Trust Settings.
  </>
);

export function PhoneLink({ model }: { model: string }) {
  const { value: reach, problem } = useLoaded(() => get<Reach>("/console/api/reach"), []);
  const [chosen, setChosen] = useState<string>();
  if (!reach) return <Problem>{problem}</Problem>;
  const hosts = LOCAL ? reach.addresses : [location.hostname];
  if (location.protocol !== "https:" || !hosts.length) {
    return (
      <div class="prompt">
        <h3>A phone needs HTTPS and an address on your network</h3>
        <p>Start the server like this, and open the console again for a QR code:</p>
        <pre tabindex={0}>
          {"export MOTIONWIRE_API_KEYS=$(openssl rand -hex 16)\necho $MOTIONWIRE_API_KEYS\n"}
          motionwire serve artifacts --host 0.0.0.0 --https
        </pre>
      </div>
    );
  }
  if (HANDHELD) {
    return (
      <div class="prompt">
        <h3>Press Start, and move</h3>
        <p>Keep this page in front. {reach.authority && TRUST}</p>
      </div>
    );
  }
  const page = new URL(location.pathname, location.href);
  page.hostname = chosen ?? hosts[0]!;
  return (
    <div class="prompt phone">
      <RenewedCode key={page.href} page={page.href} model={model} />
      <div>
        <h3>Stream from a phone</h3>
        <ol>
          <li>
            Scan the code, on the same network, to open <code>{page.href}</code>
          </li>
          {reach.authority && <li>Go on past the certificate warning. {TRUST}</li>}
          <li>
            Press Start on the phone. To follow it here, open <a href="#watch">Watch</a>.
          </li>
        </ol>
        {hosts.length > 1 && (
          <label class="field">
            <span>Address</span>
            <select value={page.hostname} onChange={(e) => setChosen(e.currentTarget.value)}>
              {hosts.map((host) => (
                <option value={host}>{host}</option>
              ))}
            </select>
          </label>
        )}
      </div>
    </div>
  );
}

function RenewedCode({ page, model }: { page: string; model: string }) {
  const { value, problem } = usePolled(
    async () => {
      const wishes = new URLSearchParams({ source: "Phone", model, ...(await pass(model)) });
      return post<Code>("/console/api/qr", { url: `${page}#live?${wishes}` });
    },
    () => NEW_CODE_S,
    [model],
  );
  if (!value || problem) return <Problem>{problem}</Problem>;
  return <QrCode code={value} page={page} />;
}

/** The phone gets a short-lived token, never the key. One who holds only a token passes none on. */
async function pass(model: string): Promise<Record<string, string>> {
  if (!key.get()) return {};
  try {
    const wish = { expires_in: TOKEN_S, models: [model] };
    return { token: (await post<Token>("/v1/tokens", wish)).token };
  } catch (failure) {
    if (isRefusal(failure, "forbidden")) return {};
    throw failure;
  }
}
