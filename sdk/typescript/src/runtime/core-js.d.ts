declare module "core-js/configurator.js" {
  export default function configure(options: { useNative: string[] }): void;
}
