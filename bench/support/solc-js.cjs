// solc-js behind the standard JSON interface of a native solc. The first argument is its package.
const { readFileSync } = require("node:fs");
const { text } = require("node:stream/consumers");

text(process.stdin).then((input) => {
  const read = (file) => {
    try {
      return { contents: readFileSync(file, "utf8") };
    } catch (error) {
      return { error: error.message };
    }
  };
  const solc = require("solc/wrapper")(require(process.argv[2]));
  process.stdout.write(solc.compile(input, { import: read }));
});
