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

/** Open a session for each stream, and give the function that makes all their pushes. */
export function round(model, streams) {
  const typed = (frames) => frames.map((row) => Float32Array.from(row, (value) => value ?? NaN));
  const work = streams.map(({ options, pushes }) => ({
    session: model.session(options),
    pushes: pushes.map(([frames]) => typed(frames)),
  }));
  return () => {
    for (const { session, pushes } of work) for (const frames of pushes) session.push(frames);
  };
}

/** The CPU seconds of each round, in Node. */
export function costs(model, { streams, rounds }) {
  return Array.from({ length: rounds }, () => {
    const run = round(model, streams);
    const before = process.cpuUsage();
    run();
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1e6;
  });
}
