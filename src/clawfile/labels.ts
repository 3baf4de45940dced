/** A label's value with its key, from which the directive that made it can be found. */
export interface Labelled {
  label: string;
  value: string;
}

/** What an image says about itself. Values are as written: an image can be labelled by hand, so none is checked yet. */
export interface ImageFacts {
  type?: Labelled;
  contract?: Labelled;
  persona?: Labelled;
  /** By slot. */
  models: Record<string, string>;
  proxies: Labelled[];
  platforms: string[];
  surfaces: Labelled[];
  skills: Labelled[];
  includes: Labelled[];
  invocations: { label: string; schedule: string; message: string }[];
  settings: Labelled[];
  tracked: string[];
  /** By mode. */
  privileges: Record<string, string>;
  /** Paths inside the image. */
  descriptorPath?: string;
  manualPath?: string;
}

export function readLabels(labels: Record<string, string>): ImageFacts {
  const one = (label: string): Labelled | undefined => (labels[label] ? { label, value: labels[label] } : undefined);
  const numbered = (stem: string): Labelled[] =>
    Object.entries(under(labels, stem))
      .filter(([suffix]) => /^\d+$/.test(suffix))
      .sort(([first], [second]) => Number(first) - Number(second))
      .map(([suffix, value]) => ({ label: stem + suffix, value }));

  const proxies = numbered("claw.cllama.");
  const unnumberedProxy = one("claw.cllama.default");
  const handles = under(labels, "claw.handle.");
  return {
    type: one("claw.type"),
    contract: one("claw.agent.file"),
    persona: one("claw.persona.default"),
    models: under(labels, "claw.model."),
    proxies: proxies.length === 0 && unnumberedProxy ? [unnumberedProxy] : proxies,
    platforms: Object.keys(handles).filter((platform) => handles[platform] === "true"),
    surfaces: numbered("claw.surface."),
    skills: numbered("claw.skill."),
    includes: numbered("claw.include."),
    invocations: numbered("claw.invoke.").map(readInvocation),
    settings: numbered("claw.configure."),
    tracked: [...new Set(numbered("claw.track.").map(({ value }) => value))],
    privileges: under(labels, "claw.privilege."),
    descriptorPath: labels["claw.describe"] || undefined,
    manualPath: labels["claw.skill.emit"] || undefined,
  };
}

function under(labels: Record<string, string>, stem: string): Record<string, string> {
  const matching = Object.entries(labels).filter(([key]) => key.startsWith(stem));
  return Object.fromEntries(matching.map(([key, value]) => [key.slice(stem.length), value]));
}

function readInvocation({ label, value }: Labelled): ImageFacts["invocations"][number] {
  // Docker does not decode `\t` in a label, so some images hold those two characters.
  const [, schedule = value, message = ""] = /^(.*?)(?:\t|\\t)(.*)$/s.exec(value) ?? [];
  return { label, schedule, message };
}
