# Loaded into every Ruby process of a test command. It makes minitest and RSpec write the same lines as node-reporter.mjs.
module AgyRunnerHook
  # Says that a report is due, and keeps runs that the tests start from reporting. Nil for such a run.
  def self.begin_report
    folder = ENV.delete('AGY_RUNNER_REPORTS') or return
    File.join(folder, "#{Time.now.to_f}-#{Process.pid}.lines").tap { |path| File.write("#{path}.due", '') }
  end

  def self.write_report(path, rows)
    return unless path

    # Not sooner, because Bundler may want another version of it.
    require 'json'
    File.write(path, [*rows, 'end'].map { |row| "#{JSON.generate(row)}\n" }.join)
    ENV['AGY_RUNNER_REPORTS'] = File.dirname(path)
    @failed_report = path if rows.any? { |row| %w[failed broken].include?(row[:status]) }
  end

  PID = Process.pid
  LOADS = ENV['AGY_RUNNER_LOADS']
  IS_CACHED = ENV.fetch('AGY_RUNNER_CACHE_MARKS', '').split.any? { |mark| ENV.key?(mark) }

  # It is registered first, so it runs last.
  at_exit do
    next if Process.pid != PID

    File.write(File.join(LOADS, "#{PID}.loads"), $LOADED_FEATURES.join("\n")) if LOADS && File.writable?(LOADS)
    next if !@failed_report || IS_CACHED

    # The exit code is noted and not given, so that a red test does not keep the commands after this one from running.
    File.write("#{@failed_report}.exit", '1')
    exit 0
  end

  module MinitestReporter
    def start
      @agy_report = AgyRunnerHook.begin_report
      @agy_rows = []
      super
    end

    def record(result)
      status = result.skipped? ? 'skipped' : (result.passed? ? 'passed' : 'failed')
      # The name of a spec holds its position, which changes when another is put before it.
      names = [result.klass, result.name.sub(/\Atest_\d{4}_/, '')]
      @agy_rows&.push({ file: File.expand_path(result.source_location.first), names: names, status: status })
      super
    end

    def report
      AgyRunnerHook.write_report(@agy_report, @agy_rows)
      super
    end
  end

  module RSpecReporter
    STATUS = { passed: 'passed', pending: 'skipped' }.freeze

    def start(*)
      @agy_report = AgyRunnerHook.begin_report
      super
    end

    def notify_non_example_exception(error, context)
      file = context[/while loading (.*?)\.?$/, 1] || 'spec'
      (@agy_broken ||= []) << { file: File.expand_path(file), names: [], status: 'broken' }
      super
    end

    def finish
      rows = examples.map do |example|
        names = [*example.example_group.parent_groups.reverse.map(&:description), example.description]
        file = File.expand_path(example.metadata[:rerun_file_path])
        { file: file, names: names, status: STATUS.fetch(example.execution_result.status, 'failed') }
      end
      AgyRunnerHook.write_report(@agy_report, [*rows, *@agy_broken])
      super
    end
  end

  REPORTERS = { 'Minitest::CompositeReporter' => MinitestReporter, 'RSpec::Core::Reporter' => RSpecReporter }.freeze
  NAME_OF = Module.instance_method(:name)

  # Files that `ruby -r` names are loaded before this one.
  REPORTERS.each { |name, reporter| Object.const_get(name).prepend(reporter) if Object.const_defined?(name) }
  TracePoint.trace(:end) do |point|
    reporter = REPORTERS[NAME_OF.bind(point.self).call]
    point.self.prepend(reporter) if reporter
  end
end
