/** What sets the models that count apart from the other stream models. */

import type { ModelInfo } from "motionwire-client";

export const isCounter = (model: Pick<ModelInfo, "settings">): boolean =>
  model.settings.repeats === true;

/** It was never trained, and takes any channels at any rate. */
export const isBuiltIn = (model: ModelInfo): boolean => !model.channels.length;
