import { type CheatCall, type CheatHandler, ensure, type Family } from "./cheat.ts";
import { PARSED_TYPES, type ParsedType, parse, tryParse } from "./parse.ts";

function variable({ chain }: CheatCall, name: string): string | null {
  return chain.stash.get<string>(`variable ${name}`) ?? chain.cheats.outside.variable(name);
}

function required(call: CheatCall, name: string): string {
  const text = variable(call, name);
  ensure(text !== null, `environment variable "${name}" not found`);
  return text;
}

function items(text: string, delimiter: string): string[] {
  const parts = text.split(delimiter).map((part) => part.trim());
  return parts[0] ? parts : [];
}

function forms(make: (name: string, type: ParsedType) => Record<string, CheatHandler>): Family["forms"] {
  return Object.assign({}, ...Object.entries(PARSED_TYPES).map(([name, type]) => make(name, type)));
}

export const VARIABLES: Family[] = [
  {
    about:
      "A variable, or a list with a delimiter, from the process or the project's `.env`. Reverts if it is not set.",
    summary: `${Object.keys(PARSED_TYPES)
      .map((name) => `\`env${name}\``)
      .join(", ")}, each \`(string name, [string delimiter])\``,
    forms: forms((typeName, type) => ({
      [`env${typeName}(string) returns (${type})`]: (call, name: string) =>
        parse(required(call, name), type, `$${name}`),
      [`env${typeName}(string,string) returns (${type}[])`]: (call, name: string, delimiter: string) =>
        items(required(call, name), delimiter).map((item) => parse(item, type, `$${name}`)),
    })),
  },
  {
    about: "The same, with a default for a variable that is not set or not of that type.",
    summary: "`envOr(string name, [string delimiter], default)`",
    forms: forms((_, type) => ({
      [`envOr(string,${type}) returns (${type})`]: (call, name: string, fallback: unknown) => {
        const text = variable(call, name);
        return (text === null ? undefined : tryParse(text, type)) ?? fallback;
      },
      [`envOr(string,string,${type}[]) returns (${type}[])`]: (call, name: string, by: string, fallback: unknown) => {
        const text = variable(call, name);
        const values = text === null ? [undefined] : items(text, by).map((item) => tryParse(item, type));
        return values.includes(undefined) ? fallback : values;
      },
    })),
  },
  {
    about: "Test a variable, put variables into a text, and set one. A value that is set is seen by cheatcodes only.",
    forms: {
      "envExists(string name) returns (bool)": (call, name: string) => variable(call, name) !== null,
      "resolveEnv(string text) returns (string)": (call, text: string) =>
        text.replace(/\$\{([^}]*)\}/g, (_, name: string) => {
          const value = variable(call, name);
          ensure(value !== null, `failed to resolve env var: environment variable \`${name}\` not found`);
          return value;
        }),
      "setEnv(string name, string value)": ({ chain }, name: string, value: string) => {
        ensure(name !== "", "environment variable key can't be empty");
        ensure(!name.includes("="), "environment variable key can't contain equal sign `=`");
        chain.stash.set(`variable ${name}`, value);
      },
    },
  },
];
