name: release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  test:
    uses: ./.github/workflows/test.yaml
    permissions:
      contents: read

  publish:
    needs: test
    # Its buildah, helm, jq and gh come with the runner.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # for the release and its files
      packages: write # for the image and the chart
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the compilers
        run: |
          sudo scripts/install-packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross
          rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --target aarch64-unknown-linux-gnu
          rustup default "$rust"
      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$TOKEN"
          helm registry login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$TOKEN"
      - name: Build and push
        run: scripts/release "$GITHUB_REF_NAME" "ghcr.io/${GITHUB_REPOSITORY,,}" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          repository=ghcr.io/${GITHUB_REPOSITORY,,} version=${GITHUB_REF_NAME#v}
          gh release create "$GITHUB_REF_NAME" target/dist/* --verify-tag --title "$version" --notes-file - <<END
          - Image: \`$repository:$version\`
          - Chart: \`oci://$repository/charts/apiserver-log-exporter\`
          - [Changes and upgrade steps]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md)
          END
