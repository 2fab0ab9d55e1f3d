/** An address such as `#watch?session=…`. A token in it is taken out of sight and history. */

import { useLayoutEffect, useState } from "preact/hooks";
import { key } from "./server";

function place() {
  const [name = "", query] = location.hash.slice(1).split("?");
  const wishes = new URLSearchParams(query);
  if (wishes.has("token")) {
    key.set(wishes.get("token")!);
    wishes.delete("token");
    history.replaceState(null, "", `#${name}?${wishes}`);
  }
  return { name, wishes };
}

export function usePlace() {
  const [now, setPlace] = useState(place);
  useLayoutEffect(() => addEventListener("hashchange", () => setPlace(place())), []);
  return now;
}
