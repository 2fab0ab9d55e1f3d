/** The QR code with which a phone streams to the studio. */

import { useState } from "preact/hooks";
import type { Code } from "../generated";
import { Problem } from "../parts/basics";
import { useLoaded } from "../parts/loading";
import { QrCode } from "../parts/QrCode";
import { post } from "../server";

export function PhoneCode({ links }: { links: string[] }) {
  const [place, setPlace] = useState(0);
  const url = links[place] ?? links[0]!;
  const { value: code, problem } = useLoaded(() => post<Code>("/console/api/qr", { url }), [url]);
  return (
    <div class="prompt phone">
      {code && <QrCode code={code} page={new URL(url).origin} />}
      <div>
        <h3>Scan this with the phone</h3>
        <ol>
          <li>It must be on the same network as this computer.</li>
          <li>Go on past the certificate warning.</li>
          <li>Press Start on the phone, and keep its page in front.</li>
        </ol>
        {links.length > 1 && (
          <label class="field">
            <span>Address</span>
            <select onChange={({ currentTarget }) => setPlace(currentTarget.selectedIndex)}>
              {links.map((link) => (
                <option>{new URL(link).host}</option>
              ))}
            </select>
          </label>
        )}
        <Problem>{problem}</Problem>
      </div>
    </div>
  );
}
