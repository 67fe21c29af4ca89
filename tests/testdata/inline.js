// Runs the compiled program of the working directory through the Automation API, which needs no language host.
//
//   node inline.js STACK up|preview|expect-no-changes
const path = require("node:path");
const { LocalWorkspace } = require("@pulumi/pulumi/automation");

async function main(stackName, operation) {
    const workDir = process.cwd();
    const program = async () => require(path.join(workDir, "bin", "index.js"));
    const { name: projectName } = await (await LocalWorkspace.create({ workDir })).projectSettings();
    const stack = await LocalWorkspace.selectStack({ stackName, projectName, program }, { workDir });
    const onOutput = (text) => process.stdout.write(text);
    if (operation === "up") {
        await stack.up({ onOutput });
    } else {
        await stack.preview({ onOutput, expectNoChanges: operation === "expect-no-changes" });
    }
}

main(...process.argv.slice(2)).catch((error) => {
    console.error(error.message);
    process.exit(1);
});
