# Copy this to .gitlab-ci.yml of the repository that holds your stack files, and add a nightly schedule.
# For backups, add one for every six hours, with the variable TASK set to backup.
# The runner must reach vCenter and each cluster's endpoint, and have slipway and pulumi on its PATH.
# Set PULUMI_BACKEND_URL, and the masked variables PULUMI_CONFIG_PASSPHRASE and VSPHERE_PASSWORD.
default:
  tags: [vsphere]

plan:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - slipway plan --stack staging --stack prod --markdown > plan.md
    - cat plan.md
  artifacts:
    expose_as: plan
    paths: [plan.md]

apply:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: clusters
  timeout: 4h
  script:
    - slipway up --stack staging --stack prod --yes --max-replacements 10

drift:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $TASK != "backup"
  script:
    - slipway drift --stack staging --stack prod --detailed-exitcode
    - slipway status --stack staging --stack prod

# Each stack needs the setting backups. The job needs no private key.
backup:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $TASK == "backup"
  parallel:
    matrix:
      - STACK: [staging, prod]
  script:
    - slipway backup --stack "$STACK"
