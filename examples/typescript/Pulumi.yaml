name: team
description: A cluster of a team's own, and a pool in the platform's, in TypeScript
runtime: nodejs
