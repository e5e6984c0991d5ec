// solc-js behind the standard JSON interface of a native solc. The first argument is its soljson.js.
const { existsSync, readFileSync } = require("node:fs");
const { json } = require("node:stream/consumers");

json(process.stdin).then((input) => {
  // Some releases copy the input onto a small stack, so sources go through the callback instead.
  const { sources } = input;
  input.sources = Object.fromEntries(Object.keys(sources).map((name) => [name, { urls: [name] }]));
  const read = (name) => {
    if (sources[name]) return { contents: sources[name].content };
    return existsSync(name) ? { contents: readFileSync(name, "utf8") } : { error: "there is no such file" };
  };
  const solc = require("solc/wrapper")(require(process.argv[2]));
  process.stdout.write(solc.compile(JSON.stringify(input), { import: read }));
});
