import type { Code } from "../generated";

export function QrCode({ code: { rows }, page }: { code: Code; page: string }) {
  const squares = rows.flatMap((row, y) =>
    row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")),
  );
  const size = rows.length;
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={`QR code for ${page}`}>
      <path d={squares.join("")} />
    </svg>
  );
}
