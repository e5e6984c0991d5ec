// solc-js behind the standard JSON interface of a native solc. The first argument is its soljson.js.
const { json } = require("node:stream/consumers");

json(process.stdin).then((input) => {
  // Some releases copy the input onto a small stack, so sources go through the callback instead.
  const { sources } = input;
  input.sources = Object.fromEntries(Object.keys(sources).map((name) => [name, { urls: [name] }]));
  const read = (name) => (sources[name] ? { contents: sources[name].content } : { error: "forge did not send it" });
  const solc = require("solc/wrapper")(require(process.argv[2]));
  process.stdout.write(solc.compile(JSON.stringify(input), { import: read }));
});
