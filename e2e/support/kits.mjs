/** One small shop for each test runner that wf reads, so that all can go through the same story. */

import { join } from "node:path";
import { CHECKOUT } from "./sandbox.mjs";

export const NODE_MODULES = join(CHECKOUT, "e2e/runners/node_modules");

// A function is `[name, body]` and takes the integer `n`. A test is `{name, call, is, skip}`, and
// with no `is` it only makes its call.
const lines = (items, write) => items.map(write).join("\n");

const python = (functions) => ({
	"cart.py": lines(functions, ([name, body]) => `def ${name}(n):\n    return ${body}\n`),
});

const pytest = {
	command: "pytest -q",
	needs: "pytest",
	files: (functions, tests) => ({
		...python(functions),
		"test_cart.py": `import pytest, cart\n\n${lines(tests, ({ name, call, is, skip }) => {
			const check = is === undefined ? `cart.${call}` : `assert cart.${call} == ${is}`;
			return `${skip ? "@pytest.mark.skip\n" : ""}def test_${name}():\n    ${check}\n`;
		})}`,
	}),
	name: (name) => `test_cart.py::test_${name}`,
};

const unittest = {
	command: "python3 -m unittest",
	files: (functions, tests) => ({
		...python(functions),
		"test_cart.py": `import unittest, cart\n\nclass Cart(unittest.TestCase):\n${lines(tests, (test) => {
			const { name, call, is, skip } = test;
			const check = is === undefined ? `cart.${call}` : `self.assertEqual(cart.${call}, ${is})`;
			return `${skip ? "    @unittest.skip('later')\n" : ""}    def test_${name}(self):\n        ${check}\n`;
		})}`,
	}),
	name: (name) => `test_cart.Cart.test_${name}`,
};

function javascript(script, { head, equal, extension = "js" }) {
	const define = (name, body) =>
		extension === "ts"
			? `export function ${name}(n: number): number {\n  return ${body};\n}`
			: `exports.${name} = function (n) {\n  return ${body};\n};`;
	const load = extension === "ts" ? 'import * as cart from "../cart";' : 'const cart = require("../cart");';
	return {
		command: "npm test",
		files: (functions, tests) => ({
			"package.json": JSON.stringify({ scripts: { test: script } }),
			[`cart.${extension}`]: lines(functions, ([name, body]) => define(name, body)),
			[`test/cart.test.${extension}`]: `${head}\n${load}\ndescribe("cart", () => {\n${lines(tests, (test) => {
				const { name, call, is, skip } = test;
				const check = is === undefined ? `cart.${call}` : equal(`cart.${call}`, is);
				return `  it${skip ? ".skip" : ""}("${name}", () => {\n    ${check};\n  });`;
			})}\n});\n`,
		}),
		name: (name) => `test/cart.test.${extension} > cart > ${name}`,
	};
}

const byExpect = (value, is) => `expect(${value}).toBe(${is})`;
const byAssert = (value, is) => `require("node:assert").equal(${value}, ${is})`;

const go = {
	command: "go test ./...",
	needs: "go",
	files: (functions, tests) => ({
		"go.mod": "module shop\n",
		"cart.go": `package shop\n\n${lines(functions, ([name, body]) => `func ${name}(n int) int {\n\treturn ${body}\n}\n`)}`,
		"cart_test.go": `package shop\n\nimport "testing"\n\n${lines(tests, ({ name, call, is, skip }) => {
			const check = is === undefined ? call : `if ${call} != ${is} {\n\t\tt.Error("wrong")\n\t}`;
			return `func Test_${name}(t *testing.T) {\n${skip ? "\tt.Skip()\n" : ""}\t${check}\n}\n`;
		})}`,
	}),
	name: (name) => `shop.Test_${name}`,
};

const cargo = {
	command: "cargo test --offline --lib",
	files: (functions, tests) => ({
		"Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n',
		"Cargo.lock": 'version = 4\n\n[[package]]\nname = "shop"\nversion = "0.0.0"\n',
		"src/lib.rs": `${lines(functions, ([name, body]) => `pub fn ${name}(n: i32) -> i32 {\n    ${body}\n}\n`)}
#[cfg(test)]\nmod tests {\n${lines(tests, ({ name, call, is, skip }) => {
			const check = is === undefined ? `super::${call}` : `assert!(super::${call} == ${is}, "wrong")`;
			return `    #[test]\n${skip ? "    #[ignore]\n" : ""}    fn ${name}() {\n        ${check};\n    }`;
		})}\n}\n`,
	}),
	name: (name) => `shop::tests::${name}`,
};

export const KITS = {
	pytest,
	unittest,
	jest: javascript("jest", { head: "", equal: byExpect }),
	vitest: javascript("vitest run", {
		head: 'import { describe, expect, it } from "vitest";',
		equal: byExpect,
		extension: "ts",
	}),
	mocha: javascript("mocha", { head: "", equal: byAssert }),
	node: javascript("node --test", {
		head: 'const { describe, it } = require("node:test");',
		equal: byAssert,
	}),
	go,
	cargo,
	nextest: { ...cargo, command: "cargo nextest run --offline", needs: "cargo-nextest" },
};
