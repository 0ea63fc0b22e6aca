// SPDX-License-Identifier: GPL-2.0
//
// score.mjs SUITE FOLDER NAME...: count FOLDER/NAME.json as the suite's own
// report does, and fail unless the first passes enough of it.
import { readFileSync } from 'node:fs'

const WANTED = { required: 0.9, optimal: 0.8 }
const [suite, folder, ...names] = process.argv.slice(2)
const { default: groups } = await import(`${suite}/tests/index.mjs`)
const { determineTestResult } = await import(`${suite}/lib/display.mjs`)
const tests = groups.flatMap(group => group.tests).filter(test => !test.browser_only)

for (const name of names) {
  const results = JSON.parse(readFileSync(`${folder}/${name}.json`))

  for (const [kind, wanted] of Object.entries(WANTED)) {
    const cases = tests.filter(test => (test.kind ?? 'required') === kind)
    const failed = cases.filter(
      test => determineTestResult(groups, test.id, results)[2] !== '✅')
    const passed = cases.length - failed.length

    console.log(`${name}: ${passed} of ${cases.length} ${kind} cases`)
    if (name !== names[0]) continue
    for (const { id } of failed) {
      console.log(`  ${id}: ${results[id][1] ?? 'a case that it builds on fails'}`)
    }
    if (passed < wanted * cases.length) process.exitCode = 1
  }
}
