// The shader, and a way to set its uniforms by name.

import fragmentShader from "./shade.frag?raw";

/** One triangle that covers the screen. The scissor says what is drawn of it. */
const VERTEX_SHADER = `#version 300 es
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}`;

export type Uniforms = Record<string, boolean | number | readonly number[]>;

export class Program {
  readonly #setters = new Map<string, (values: number[]) => void>();

  constructor(gl: WebGL2RenderingContext) {
    const program = gl.createProgram();
    const sources = [
      [gl.VERTEX_SHADER, VERTEX_SHADER],
      [gl.FRAGMENT_SHADER, fragmentShader],
    ] as const;
    const logs = sources.map(([type, source]) => {
      const shader = gl.createShader(type) as WebGLShader;
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      return gl.getShaderInfoLog(shader);
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      throw new Error(`the GPU refuses the shader: ${[...logs, gl.getProgramInfoLog(program)].join(" ")}`);
    }
    gl.useProgram(program);

    const count = gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) as number;
    for (let index = 0; index < count; index++) {
      const { name, type } = gl.getActiveUniform(program, index) as WebGLActiveInfo;
      this.#setters.set(name.replace("[0]", ""), setter(gl, type, gl.getUniformLocation(program, name)));
    }
  }

  set(uniforms: Uniforms): void {
    for (const [name, value] of Object.entries(uniforms)) {
      this.#setters.get(name)?.(typeof value === "object" ? [...value] : [Number(value)]);
    }
  }
}

function setter(
  gl: WebGL2RenderingContext,
  type: number,
  location: WebGLUniformLocation | null,
): (values: number[]) => void {
  if (type === gl.FLOAT_MAT3) {
    const IS_ROW_AFTER_ROW = true;
    return gl.uniformMatrix3fv.bind(gl, location, IS_ROW_AFTER_ROW);
  }
  const methods: Record<number, `uniform${1 | 2 | 3}${"f" | "i"}v`> = {
    [gl.FLOAT]: "uniform1fv",
    [gl.FLOAT_VEC2]: "uniform2fv",
    [gl.FLOAT_VEC3]: "uniform3fv",
    [gl.INT_VEC2]: "uniform2iv",
    [gl.INT_VEC3]: "uniform3iv",
  };
  return (values) => {
    gl[methods[type] ?? "uniform1iv"](location, values);
  };
}
