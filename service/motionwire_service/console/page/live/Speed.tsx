/** How fast a file or the simulator plays. Its source reads it as it goes. */

const SPEEDS = [0.5, 1, 4, 16];

export function Speed({ speed }: { speed: { current: number } }) {
  return (
    <label class="field">
      <span>Speed</span>
      <select value={speed.current} onChange={(e) => (speed.current = +e.currentTarget.value)}>
        {SPEEDS.map((times) => (
          <option value={times}>{times}×</option>
        ))}
      </select>
    </label>
  );
}
