/** Stream to the project's model, turn its mistakes into takes, adapt it, and export it. */

import type { ModelInfo } from "motionwire-client";
import { useCallback, useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Added, STUDIO } from "../generated";
import { Dashboard } from "../live/Dashboard";
import { blank } from "../live/history";
import { playing, type Source } from "../live/playback";
import { useRun } from "../live/run";
import { Speed } from "../live/Speed";
import { useModelChoice } from "../models/choice";
import { isBuiltIn, isCounter } from "../models/kinds";
import { ModelPicker } from "../models/Picker";
import { useAttempt } from "../parts/attempt";
import { Empty, Notes, Problem } from "../parts/basics";
import { download } from "../parts/download";
import { DropTarget, FileButton } from "../parts/files";
import { readOne, titleOf } from "../recording";
import { getFile, modelPath } from "../server";
import { counted } from "../wording";
import { AdaptDialog } from "./AdaptDialog";
import type { Feed } from "./feed";
import { MarkDialog } from "./MarkDialog";
import type { Open } from "./opening";
import { PhoneCode } from "./PhoneCode";
import { Progress } from "./Progress";
import { type Project, trained } from "./project";
import { SourcePicker } from "./SourcePicker";
import { TakeCard } from "./TakeCard";
import { type Excerpt, Tape } from "./tape";

interface Props {
  project: Project;
  feed?: Feed;
  models: ModelInfo[];
  open: Open;
}

/** A source, and whom it names if it is a file. */
interface Opened {
  source: Source;
  subject?: string | null;
}

interface Taped extends Pick<Opened, "subject"> {
  frames: Tape;
  live: boolean;
  simulated: boolean;
  /** The take that each wrong segment became, by its first frame. */
  takes: Map<number, string>;
}

export function Try({ project, feed, models: served, open }: Props) {
  const models = served.filter((each) => !isBuiltIn(each));
  const choice = useModelChoice(models, { usual: models.find((m) => m.name === STUDIO.MODEL) });
  const { model } = choice;
  const run = useRun();
  const idle = useMemo(() => blank(model), [model]);
  const { busy, problem, attempt } = useAttempt();
  const tape = useRef<Taped | undefined>(undefined);
  const [played, setPlayed] = useState<File[]>();
  const speed = useRef(1);
  const [excerpt, setExcerpt] = useState<Excerpt>();
  const [marked, setMarked] = useState<string[]>([]);
  const [adapting, setAdapting] = useState(false);
  const { learning, person } = project;

  function stream(opened: () => Promise<Opened>, { live }: { live: boolean }) {
    run.start(async () => {
      const { source, subject } = await opened();
      const frames = new Tape(source);
      const simulated = live && feed?.kind === "simulator";
      tape.current = { frames, subject, live, simulated, takes: new Map() };
      return { model: model!, source: frames.source };
    });
  }
  function start() {
    setPlayed(undefined);
    stream(async () => ({ source: feed!.asSource() }), { live: true });
  }
  function play(files: File[]) {
    setPlayed(files);
    stream(
      async () => {
        const recording = await readOne(files, {}, model!.name);
        const source = playing(recording, titleOf(files), () => speed.current);
        return { source, subject: recording.subject };
      },
      { live: false },
    );
  }
  const changeSource = () => (setPlayed(undefined), run.clear());

  // A session keeps the model that it began with.
  useEffect(() => {
    if (run.busy && tape.current?.live && model && feed?.about) start();
  }, [model?.version]);
  useEffect(() => {
    if (learning?.state === "done" && learning.task === "adapt") choice.choose(learning.model);
    if (learning?.state === "running" && learning.task === "train") choice.choose(learning.model);
  }, [learning?.state, learning?.model]);

  const history = run.shown?.history;
  const mark = useCallback(
    (time: number) =>
      attempt("Marking…", async () => setExcerpt(tape.current!.frames.at(time, history!.segments))),
    [history],
  );
  function answer(action: string) {
    const { clip, found, first } = excerpt!;
    setExcerpt(undefined);
    attempt("Saving the take…", async () => {
      const { subject, simulated, takes } = tape.current!;
      const said = {
        person,
        subject,
        simulated,
        clip,
        action,
        start: found?.start,
        end: found?.end,
      };
      const { ids } = await project.change<Added>("/marks", said);
      const list = (id: string) => setMarked((before) => [...before, id]);
      if (!found) return open(ids[0]!, { saved: list });
      // A second answer corrects the first, or one motion would be learned as two actions.
      const earlier = project.recordings.find(({ id }) => id === takes.get(first + found.start));
      takes.set(first + found.start, ids[0]!);
      list(ids[0]!);
      if (earlier) await project.change("/delete", { ids: [earlier.id] });
    });
  }
  function adapt(name: string) {
    setAdapting(false);
    attempt("Starting…", () => project.change("/adapt", { name }));
  }
  const save = () =>
    attempt("Exporting. The first time takes a minute or two…", async () =>
      download(`${model!.name}.zip`, await getFile(modelPath(model!.name, "export"))),
    );

  if (!models.length) {
    return (
      <Empty title="There is no model yet">
        <a href="#record">Record</a> some takes, and <a href="#train">train</a> one.
      </Empty>
    );
  }
  const cards = trained(project.recordings).filter(({ id }) => marked.includes(id));
  // A training that was cancelled while it was scored has left no report.
  const stale = project.report ? project.report.stamp !== project.stamp : cards.length > 0;
  const file = history && played;
  const performer = (file && tape.current?.subject) || person;
  const working = learning?.state === "running";
  return (
    <DropTarget take={play}>
      <div class="toolbar trying">
        <ModelPicker models={models} name={choice.name} choose={choice.choose} />
        {file && <Speed speed={speed} />}
        <span class="spacer quiet" role="status">
          {busy ?? (stale && !working && "The takes have changed since the model was trained.")}
        </span>
        {stale && (
          <button
            disabled={working}
            onClick={() => attempt("Starting…", () => project.change("/train"))}
          >
            Train again
          </button>
        )}
        {history && !run.busy && <button onClick={changeSource}>Change source</button>}
        <button disabled={working} onClick={() => setAdapting(true)}>
          Adapt
        </button>
        <button disabled={Boolean(busy) || !model} onClick={save}>
          Export
        </button>
        <button
          class={run.busy ? "go" : "go primary"}
          disabled={!run.busy && !((file || feed?.about) && model)}
          onClick={run.busy ? run.stop : file ? () => play(file) : start}
        >
          {run.busy ? "Stop" : file ? "Play again" : "Start"}
        </button>
      </div>
      <Problem>{problem ?? run.problem}</Problem>
      {model && project.outdated.includes(model.name) && (
        <Notes notes={[`${model.name} was adapted from an earlier model: adapt again.`]} />
      )}
      {learning && (working || learning.task === "adapt") && (
        <Progress project={project} task={learning.task} />
      )}
      <Dashboard
        history={history ?? idle}
        state={run.state}
        title={run.shown?.title ?? (feed?.title || "Source")}
        mark={history && !(model && isCounter(model)) ? mark : undefined}
      >
        {!history &&
          (feed?.state === "waiting" && feed.links.length ? (
            <PhoneCode links={feed.links} />
          ) : (
            <div class="prompt stack">
              <h3>{feed?.about ? "Press Start, and move" : "Connect a source"}</h3>
              <SourcePicker {...{ project, feed }} name="Source to try">
                <FileButton take={play} multiple>
                  Choose a file to play
                </FileButton>
              </SourcePicker>
            </div>
          ))}
      </Dashboard>
      {cards.length > 0 && (
        <div class="card takes" role="group" aria-label="Marked">
          <h2>Marked: {counted(cards.length, "new take")}</h2>
          <ul>
            {cards.map((listed) => (
              <TakeCard key={listed.id} {...{ listed, project, attempt, open }} />
            ))}
          </ul>
        </div>
      )}
      {excerpt && (
        <MarkDialog
          {...{ excerpt, project, answer }}
          person={performer}
          close={() => setExcerpt(undefined)}
        />
      )}
      {adapting && (
        <AdaptDialog {...{ project, adapt }} person={performer} close={() => setAdapting(false)} />
      )}
    </DropTarget>
  );
}
