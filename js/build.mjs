// Builds the scripts that the wheel ships. With --check, fails if the committed ones differ.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const notices = ["preact", "@preact/signals", "uplot"].map(
  (name) =>
    `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8").replaceAll("\r", "")}`,
);
const common = { bundle: true, minify: true, write: false, target: "es2022" };
const styles = await build({ ...common, entryPoints: ["src/styles/index.css"] });
const script = await build({
  ...common,
  entryPoints: ["src/index.tsx"],
  format: "esm",
  define: { STYLES: JSON.stringify(styles.outputFiles[0].text) },
  footer: { js: `/*! This bundle includes:\n\n${notices.join("\n")}*/` },
});
const loader = await build({ ...common, entryPoints: ["src/loader.ts"], format: "esm" });

for (const [name, built] of Object.entries({ bundle: script, loader })) {
  const [target, { text }] = [`../tfrwidget/_widget/${name}.js`, built.outputFiles[0]];
  if (!process.argv.includes("--check")) {
    writeFileSync(target, text);
  } else if (readFileSync(target, "utf8") !== text) {
    console.error(`The committed ${name} is stale. Run \`make bundle\`.`);
    process.exit(1);
  }
}
