import { Env, From, type Instruction, Label } from "dockerfile-ast";
import type { Placed } from "#diagnostics/diagnostic";
import { type Clawfile, placeOf } from "./parse.ts";

/** What an image will hold once it is built, apart from what it inherits from a base image. */
export interface PredictedImage {
  labels: Map<string, Placed<string>>;
  environment: Map<string, Placed<string>>;
}

export function predictImage(clawfile: Clawfile, file: string): PredictedImage {
  const image: PredictedImage = { labels: new Map(), environment: new Map() };
  for (const instruction of lastStage(clawfile.syntax.getInstructions())) {
    if (!(instruction instanceof Label || instruction instanceof Env)) continue;
    const values = instruction instanceof Label ? image.labels : image.environment;
    for (const property of instruction.getProperties()) {
      values.set(property.getName(), { value: property.getValue() ?? "", at: placeOf(instruction, file) });
    }
  }
  for (const [key, label] of clawfile.labels) image.labels.set(key, label);
  return image;
}

/** The instructions of the last stage, after those of the earlier stages that it starts from. */
function lastStage(instructions: Instruction[]): Instruction[] {
  const named = new Map<string | null, Instruction[]>();
  let stage: Instruction[] = [];
  for (const instruction of instructions) {
    if (instruction instanceof From) {
      stage = [...(named.get(instruction.getImage() ?? "") ?? [])];
      named.set(instruction.getBuildStage(), stage);
    } else stage.push(instruction);
  }
  return stage;
}
