// The package's main file also brings in `cluster`, `v8` and `zlib`, which --trim would then have to keep.
declare module "prom-client/lib/registry.js" {
  /** What the registry needs of a metric. */
  interface Collector {
    name: string;
    get(): object;
  }

  export default class Registry {
    readonly contentType: string;
    registerMetric(collector: Collector): void;
    metrics(): Promise<string>;
  }
}
