# From the root of the module: docker build -f docs/deploy/Dockerfile -t registry.example/tickwire .
# For a game of your own, add --build-arg PACKAGE=.
FROM golang:1.26 AS build
ARG PACKAGE=./tools/tickwire
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /tickwire "$PACKAGE"

FROM scratch
COPY --from=build /tickwire /tickwire
USER 65532:65532
EXPOSE 7777/udp
ENTRYPOINT ["/tickwire"]
CMD ["serve"]
