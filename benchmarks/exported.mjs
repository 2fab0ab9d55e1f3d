// Give an exported model some pushes, in Node or in a page. See exported.py.

/** All that a session says, or the error with which it stops. */
export function replay(model, { options, pushes }) {
  try {
    const session = model.session(options);
    const updates = pushes.map(([frames, times]) => session.push(frames, times ?? undefined));
    return { updates, last: session.end(), notices: session.takeNotices() };
  } catch (error) {
    return { error: error.message };
  }
}

/** The least CPU seconds that Node took for these pushes. */
export function cost(model, { options, pushes }) {
  const typed = pushes.map(([frames, times]) => [
    frames.map((row) => Float32Array.from(row, (value) => value ?? NaN)),
    times ?? undefined,
  ]);
  let least = Infinity;
  for (let round = 0; round < 5; round++) {
    const [session, before] = [model.session(options), process.cpuUsage()];
    for (const [frames, times] of typed) session.push(frames, times);
    const { user, system } = process.cpuUsage(before);
    least = Math.min(least, (user + system) / 1e6);
  }
  return least;
}
